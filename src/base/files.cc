#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/descriptor.h"

namespace hopgraph {

Status FileError(std::string_view action, const std::filesystem::path& path) {
  const int error = errno;
  const ErrorMaker make = error == ENOSPC || error == EDQUOT ? ResourceExhausted : Internal;
  return make("cannot {} {}: {}", action, path.string(), std::generic_category().message(error));
}

Status SyncPath(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return FileError("open", path);
  return fsync(file.get()) == 0 ? OkStatus() : FileError("sync", path);
}

bool WriteAt(int file, std::string_view bytes, size_t offset) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return false;
    bytes.remove_prefix(written);
    offset += written;
  }
  return true;
}

}  // namespace hopgraph
