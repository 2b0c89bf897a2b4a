// Writing and syncing files.
#pragma once

#include <filesystem>
#include <string_view>

#include "base/status.h"

namespace hopgraph {

// Describes errno. A full disk is ResourceExhausted.
Status FileError(std::string_view action, const std::filesystem::path& path);
// For a file or a folder.
Status SyncPath(const std::filesystem::path& path);
// Writes all of `bytes`, or returns false and sets errno.
bool WriteAt(int file, std::string_view bytes, size_t offset);

}  // namespace hopgraph
