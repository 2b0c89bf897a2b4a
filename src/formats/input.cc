#include "formats/input.h"

#include <absl/strings/match.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace hopgraph {
namespace {

Status CannotRead(const std::string& path, int error) {
  const ErrorMaker make = error == ENOENT   ? NotFound
                          : error == EACCES ? PermissionDenied
                                            : FailedPrecondition;
  return make("cannot read {}: {}", path, std::generic_category().message(error));
}

}  // namespace

StatusOr<std::unique_ptr<InputFile>> InputFile::Open(const std::string& path) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return CannotRead(path, errno);
  std::unique_ptr<InputFile> file(new InputFile(path, Descriptor(descriptor)));
  struct stat facts {};
  if (fstat(descriptor, &facts) != 0) return CannotRead(path, errno);
  if (S_ISDIR(facts.st_mode)) return CannotRead(path, EISDIR);
  if (S_ISREG(facts.st_mode)) {
    file->size_ = facts.st_size;
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
  }
  return file;
}

StatusOr<size_t> InputFile::Read(std::span<char> buffer) {
  while (true) {
    const ssize_t size = read(descriptor_.get(), buffer.data(), buffer.size());
    if (size >= 0) {
      bytes_read_.fetch_add(size, std::memory_order_relaxed);
      return static_cast<size_t>(size);
    }
    if (errno != EINTR) return CannotRead(path_, errno);
  }
}

Compression CompressionOfFileName(std::string_view file_name) {
  const auto ends_with = [file_name](const char* ending) {
    return absl::EndsWithIgnoreCase({file_name.data(), file_name.size()}, ending);
  };
  if (ends_with(".gz") || ends_with(".gzip")) return Compression::kGzip;
  if (ends_with(".zst") || ends_with(".zstd")) return Compression::kZstd;
  return Compression::kNone;
}

std::string_view WithoutCompressionEnding(std::string_view file_name) {
  if (CompressionOfFileName(file_name) == Compression::kNone) return file_name;
  return file_name.substr(0, file_name.rfind('.'));
}

}  // namespace hopgraph
