#include "loader/scratch.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

namespace hopgraph::loader {
namespace {

Status ScratchError(std::string_view action, const std::filesystem::path& folder) {
  const int code = errno;
  return absl::ErrnoToStatus(
      code, fmt::format("cannot {} a temporary file in {}", action, folder.string()));
}

Status Damaged() { return DataLoss("a temporary file of the load is damaged"); }

}  // namespace

StatusOr<std::shared_ptr<ScratchFile>> ScratchFile::Create(const std::filesystem::path& folder) {
  std::string path = folder / "spill-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return ScratchError("create", folder);
  std::shared_ptr<ScratchFile> file(new ScratchFile(descriptor, folder));
  if (unlink(path.c_str()) != 0) return ScratchError("unlink", folder);
  return file;
}

ScratchFile::~ScratchFile() { close(descriptor_); }

StatusOr<Extent> ScratchFile::Append(std::string_view bytes) {
  const Extent extent = {size_.fetch_add(bytes.size()), bytes.size()};
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(descriptor_, &bytes[done], bytes.size() - done,
                                 static_cast<off_t>(extent.offset + done));
    if (count < 0 && errno != EINTR) return ScratchError("write", folder_);
    if (count > 0) done += count;
  }
  return extent;
}

Status ScratchFile::Read(Extent extent, std::string& bytes) const {
  bytes.resize(extent.size);
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(descriptor_, &bytes[done], bytes.size() - done,
                                static_cast<off_t>(extent.offset + done));
    if (count < 0 && errno != EINTR) return ScratchError("read", folder_);
    if (count == 0) return Damaged();
    if (count > 0) done += count;
  }
  return OkStatus();
}

Status SpillWriter::Flush() {
  if (piece_.empty()) return OkStatus();
  HG_ASSIGN_OR_RETURN(const Extent extent, spill_.file->Append(piece_));
  spill_.pieces.push_back(extent);
  piece_.clear();
  return OkStatus();
}

StatusOr<Spill> SpillWriter::Finish() {
  HG_RETURN_IF_ERROR(Flush());
  return Spill{spill_.file, std::exchange(spill_.pieces, {})};
}

StatusOr<bool> SpillReader::NextPiece() {
  if (!in_.ok()) return Damaged();
  if (next_piece_ == spill_.pieces.size()) return false;
  HG_RETURN_IF_ERROR(spill_.file->Read(spill_.pieces[next_piece_++], piece_));
  in_ = ByteReader(piece_);
  return true;
}

}  // namespace hopgraph::loader
