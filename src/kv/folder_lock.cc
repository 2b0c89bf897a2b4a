#include "kv/folder_lock.h"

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

StatusOr<Descriptor> OpenFolder(const std::filesystem::path& folder) {
  Descriptor descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!descriptor.valid()) return FolderError("open the folder", folder);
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
  HG_ASSIGN_OR_RETURN(Descriptor descriptor, OpenFolder(folder));
  if (flock(descriptor.get(), LOCK_EX | LOCK_NB) == 0) return FolderLock(std::move(descriptor));
  if (errno != EWOULDBLOCK) return FolderError("lock", folder);
  return FailedPrecondition("{} is in use by another hopgraph process", folder.string());
}

Status SyncFolder(const std::filesystem::path& folder) {
  HG_ASSIGN_OR_RETURN(const Descriptor descriptor, OpenFolder(folder));
  return fsync(descriptor.get()) == 0 ? OkStatus() : FolderError("sync", folder);
}

}  // namespace hopgraph::kv
