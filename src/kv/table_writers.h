// Writes table files, to disk or to a stream. For this folder's .cc files only.
#pragma once

#include <filesystem>
#include <memory>

#include "kv/database.h"
#include "kv/rocks.h"

namespace hopgraph::kv {

StatusOr<std::unique_ptr<TableWriter>> CreateTable(const rocksdb::Options& options,
                                                   const std::filesystem::path& file);

}  // namespace hopgraph::kv
