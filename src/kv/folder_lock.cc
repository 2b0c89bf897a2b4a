#include "kv/folder_lock.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace hopgraph::kv {
namespace {

Status FolderError(std::string_view action, const std::filesystem::path& folder) {
  const int code = errno;
  return absl::ErrnoToStatus(code, fmt::format("cannot {} {}", action, folder.string()));
}

StatusOr<int> OpenFolder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return FolderError("open the folder", folder);
  return descriptor;
}

Status CreateFolder(const std::filesystem::path& folder) {
  if (access(folder.c_str(), F_OK) == 0) return OkStatus();
  const std::filesystem::path parent = folder.has_parent_path() ? folder.parent_path() : ".";
  if (parent != folder) HG_RETURN_IF_ERROR(CreateFolder(parent));
  // Whoever can read the files needs no password.
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) return FolderError("create", folder);
  return SyncFolder(parent);
}

}  // namespace

StatusOr<FolderLock> FolderLock::Acquire(const std::filesystem::path& folder) {
  HG_RETURN_IF_ERROR(CreateFolder(folder));
  HG_ASSIGN_OR_RETURN(const int descriptor, OpenFolder(folder));
  FolderLock lock(descriptor);
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) return FolderError("lock", folder);
  return FailedPrecondition("{} is in use by another hopgraph process", folder.string());
}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

Status SyncFolder(const std::filesystem::path& folder) {
  HG_ASSIGN_OR_RETURN(const int descriptor, OpenFolder(folder));
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  return fsync(descriptor) == 0 ? OkStatus() : FolderError("sync", folder);
}

}  // namespace hopgraph::kv
