#include "log/local_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <system_error>
#include <utility>
#include "base/files.h"
#include "base/random_token.h"

namespace hopgraph {
namespace {

namespace fs = std::filesystem;

// Syncing a write into zeros already on disk needs no update of the file's metadata.
constexpr size_t kZeroFillBytes = 256 << 10;

StatusOr<std::string> ReadFile(const fs::path& path) {
  std::ifstream in(path, std::ios::binary | std::ios::ate);
  if (!in) return FileError("open", path);
  std::string bytes(in.tellg(), '\0');
  in.seekg(0).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!in) return FileError("read", path);
  return bytes;
}

StatusOr<std::deque<uint64_t>> ListSegments(const fs::path& folder) {
  std::deque<uint64_t> segments;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    uint64_t first = 0;
    const char* rest = std::from_chars(name.data(), name.data() + name.size(), first).ptr;
    if (first != 0 && std::string_view(rest) == ".log") segments.push_back(first);
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return Internal("cannot list {}: {}", folder.string(), error.message());
  }
  std::ranges::sort(segments);
  return segments;
}

// True if a sound record starts anywhere in `bytes`. Users cannot plant one in their data, as they
// do not know the incarnation; where we do not know it either, every offset is tried.
bool HoldsRecord(std::string_view bytes, uint64_t incarnation) {
  std::string mark;
  if (incarnation != 0) PutBigEndian(mark, incarnation);
  for (size_t at = bytes.find(mark, Record::kIncarnationOffset); at != std::string_view::npos;
       at = bytes.find(mark, at + 1)) {
    if (ParseRecord(bytes.substr(at - Record::kIncarnationOffset))) return true;
  }
  return false;
}

}  // namespace

bool LocalLog::HasSegments(const fs::path& folder) {
  const auto segments = ListSegments(folder);
  return !segments.ok() || !segments->empty();
}

fs::path LocalLog::SegmentFile(uint64_t first) const {
  return folder_ / fmt::format("{:020}.log", first);
}

Status LocalLog::CatchUp(Visitor visit) {
  HG_ASSIGN_OR_RETURN(segments_, ListSegments(folder_));
  uint64_t last = 0;
  for (size_t i = 0; i < segments_.size(); ++i) {
    if (i + 1 < segments_.size() && segments_[i + 1] <= tail_.index + 1) continue;
    const StatusOr<uint64_t> end = Replay(segments_[i], visit);
    HG_RETURN_IF_ERROR(WithContext(end.status(), SegmentFile(segments_[i]).string()));
    last = *end;
  }
  if (last != tail_.index) {
    return DataLoss("{}: the log ends at record {}, but the store has applied record {}",
                    folder_.string(), last, tail_.index);
  }
  return OkStatus();
}

StatusOr<uint64_t> LocalLog::Replay(uint64_t first, Visitor visit) {
  if (first > tail_.index + 1) return DataLoss("record {} is missing", tail_.index + 1);
  HG_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(SegmentFile(first)));
  std::string_view rest = bytes;
  uint64_t last = first - 1;
  bool synced = false;
  while (const std::optional<Record> record = ParseRecord(rest)) {
    rest.remove_prefix(record->size());
    last = record->index;
    if (last == tail_.index && record->hash != tail_.hash) {
      return DataLoss("record {} is not the one that the store applied", last);
    }
    if (last <= tail_.index) continue;
    // A killed process may have left it in the page cache, and the store must not get ahead.
    if (!std::exchange(synced, true)) HG_RETURN_IF_ERROR(SyncPath(SegmentFile(first)));
    HG_RETURN_IF_ERROR(Advance(tail_, *record));
    HG_RETURN_IF_ERROR(visit(tail_, record->payload));
  }
  used_ = bytes.size() - rest.size();
  if (HoldsRecord(rest, tail_.incarnation)) {
    return DataLoss("record {}, at byte {}, is damaged", last + 1, used_);
  }
  return last;
}

Status LocalLog::OpenForAppend() {
  if (!file_.valid() && !segments_.empty()) {
    const fs::path path = SegmentFile(segments_.back());
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file_.valid()) return FileError("open", path);
    if (ftruncate(file_.get(), static_cast<off_t>(used_)) != 0) return FileError("truncate", path);
    allocated_ = used_;
  }
  if (file_.valid() && used_ < segment_bytes_) return OkStatus();

  if (segments_.empty()) {
    if (mkdir(folder_.c_str(), 0777) != 0 && errno != EEXIST) return FileError("create", folder_);
    HG_RETURN_IF_ERROR(SyncPath(folder_ / ".."));
  }
  const fs::path path = SegmentFile(tail_.index + 1);
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.valid()) return FileError("create", path);
  file_ = std::move(file);
  used_ = allocated_ = 0;
  segments_.push_back(tail_.index + 1);
  return SyncPath(folder_);
}

StatusOr<LogPosition> LocalLog::Append(std::string_view group) {
  HG_RETURN_IF_ERROR(OpenForAppend());
  LogPosition end = tail_;
  if (end.incarnation == 0) end.incarnation = RandomToken();
  const std::string record = MakeRecord(end, Record::kStartsGroup | Record::kEndsGroup, group);
  const size_t used = used_ + record.size();
  // Half a record is a torn tail, which never takes effect.
  if (!WriteAt(file_.get(), record, used_)) return FileError("write to", folder_);
  if (used > allocated_) {
    const bool filled = record.size() < kZeroFillBytes / 8 &&
                        WriteAt(file_.get(), std::string(kZeroFillBytes, '\0'), used);
    allocated_ = used + (filled ? kZeroFillBytes : 0);
  }
  if (fdatasync(file_.get()) != 0) return UnknownOutcome("{}", Message(FileError("sync", folder_)));
  used_ = used;
  return tail_ = end;
}

Status LocalLog::Trim(uint64_t index) {
  for (; segments_.size() > 1 && segments_[1] <= index + 1; segments_.pop_front()) {
    const fs::path path = SegmentFile(segments_[0]);
    if (unlink(path.c_str()) != 0) return FileError("delete", path);
  }
  return OkStatus();
}

}  // namespace hopgraph
