#include "base/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/files.h"

namespace hopgraph {
namespace {

Status ScratchError(std::string_view action, const std::filesystem::path& folder) {
  const int code = errno;
  const std::string what = fmt::format("cannot {} a temporary file in {}", action, folder.string());
  // Not ErrnoToStatus, whose codes would blame the request.
  const bool full = code == ENOSPC || code == EDQUOT || code == EFBIG || code == EMFILE;
  return (full ? ResourceExhausted : Internal)("{}: {}", what,
                                               std::generic_category().message(code));
}

std::filesystem::path& ChosenScratchFolder() {
  static auto* const folder = new std::filesystem::path;
  return *folder;
}

}  // namespace

void SetScratchFolder(std::filesystem::path folder) { ChosenScratchFolder() = std::move(folder); }

StatusOr<std::shared_ptr<ScratchFile>> ScratchFile::Create() {
  std::filesystem::path folder = ChosenScratchFolder();
  std::error_code error;
  if (folder.empty()) {
    folder = std::filesystem::temp_directory_path(error);
    if (error) return Internal("cannot use the temporary folder (TMPDIR): {}", error.message());
  } else if (std::filesystem::create_directory(folder, error); error) {
    errno = error.value();
    return ScratchError("create", folder);
  }
  return Create(folder);
}

StatusOr<std::shared_ptr<ScratchFile>> ScratchFile::Create(const std::filesystem::path& folder) {
  Descriptor file(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (!file.valid()) {
    // On a file system without O_TMPFILE, the file has a name for a moment.
    std::string path = folder / "spill-XXXXXX";
    file = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!file.valid()) return ScratchError("create", folder);
    if (unlink(path.c_str()) != 0) return ScratchError("unlink", folder);
  }
  return std::shared_ptr<ScratchFile>(new ScratchFile(std::move(file), folder));
}

StatusOr<Extent> ScratchFile::Append(std::string_view bytes) {
  const Extent extent = {size_.fetch_add(bytes.size()), bytes.size()};
  if (!WriteAt(descriptor_.get(), bytes, extent.offset)) return ScratchError("write", folder_);
  return extent;
}

Status ScratchFile::CheckSpareSpace() const {
  constexpr uintmax_t kAmple = 1 << 30;
  std::error_code error;
  const std::filesystem::space_info disk = std::filesystem::space(folder_, error);
  if (error || disk.available >= std::min(disk.capacity / 20, kAmple)) return OkStatus();
  return ResourceExhausted("the disk of {} is nearly full", folder_.string());
}

Status ScratchFile::Read(Extent extent, std::string& bytes) const {
  bytes.resize(extent.size);
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(descriptor_.get(), &bytes[done], bytes.size() - done,
                                static_cast<off_t>(extent.offset + done));
    if (count < 0 && errno != EINTR) return ScratchError("read", folder_);
    if (count == 0) return DataLoss("a temporary file in {} is cut short", folder_.string());
    if (count > 0) done += count;
  }
  return OkStatus();
}

}  // namespace hopgraph
