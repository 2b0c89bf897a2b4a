#pragma once

#include <filesystem>
#include <utility>

#include "base/status.h"

namespace hopgraph::kv {

// Exclusive use of a folder, until destruction or the end of the process.
class FolderLock {
 public:
  // Creates the folder, durably, if needed. Fails with FailedPrecondition if it is in use.
  static StatusOr<FolderLock> Acquire(const std::filesystem::path& folder);

  FolderLock(FolderLock&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~FolderLock();

 private:
  explicit FolderLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

// Makes the creation, renaming and removal of the entries of `folder` durable.
Status SyncFolder(const std::filesystem::path& folder);

}  // namespace hopgraph::kv
