#pragma once

#include <filesystem>
#include <utility>

#include "base/descriptor.h"
#include "base/status.h"

namespace hopgraph::kv {

// Exclusive use of a folder, until destruction or the end of the process.
class FolderLock {
 public:
  // Creates the folder, durably, if needed. Fails with FailedPrecondition if it is in use.
  static StatusOr<FolderLock> Acquire(const std::filesystem::path& folder);

 private:
  explicit FolderLock(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  Descriptor descriptor_;
};

// Makes the creation, renaming and removal of the entries of `folder` durable.
Status SyncFolder(const std::filesystem::path& folder);

}  // namespace hopgraph::kv
