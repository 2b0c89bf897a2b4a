#include "cli/feed_source.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <vector>

#include "access/signer.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

constexpr size_t kFeedTailBytes = 4 << 10;
constexpr size_t kFeedReadBytes = 1 << 20;

std::string ShortDigestOf(std::string_view bytes) {
  return absl::BytesToHexString(Sha256(bytes).substr(0, 8));
}

struct StoredFile {
  bool Is(const StoredFile& other) const {
    return status.st_dev == other.status.st_dev && status.st_ino == other.status.st_ino;
  }
  auto modified() const { return std::pair(status.st_mtim.tv_sec, status.st_mtim.tv_nsec); }

  std::string path;
  struct stat status {};
};

std::optional<StoredFile> FileWithContent(const std::string& path) {
  StoredFile file{path};
  const bool found = stat(path.c_str(), &file.status) == 0 && S_ISREG(file.status.st_mode);
  return found && file.status.st_size > 0 ? std::optional(file) : std::nullopt;
}

// Those named like events.nq.1 or events.nq-20270104, oldest first.
std::vector<StoredFile> RotatedFilesOf(const std::filesystem::path& path) {
  const std::string name = path.filename();
  std::vector<StoredFile> files;
  std::error_code error;
  std::filesystem::directory_iterator entry(path.has_parent_path() ? path.parent_path() : ".",
                                            error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    const std::string other = entry->path().filename();
    if (other.size() < name.size() + 2 || !other.starts_with(name) ||
        std::string_view(".-_").find(other[name.size()]) == std::string_view::npos ||
        other.find_first_not_of("0123456789.-_", name.size()) != std::string::npos) {
      continue;
    }
    if (auto file = FileWithContent(entry->path())) files.push_back(*std::move(file));
  }
  // Within one tick of the clock, a higher number is older.
  std::ranges::sort(files, [](const StoredFile& a, const StoredFile& b) {
    return std::tuple(a.modified(), b.path) < std::tuple(b.modified(), a.path);
  });
  return files;
}

}  // namespace

StatusOr<SourcePosition> SourcePosition::Parse(const std::string& text) {
  const std::vector<std::string> words = absl::StrSplit(text, ' ');
  GrowingDocument::Place place;
  if (words.size() != 7 || !absl::SimpleAtoi(words[1], &place.line) ||
      !absl::SimpleAtoi(words[3], &place.offset) || !words[6].starts_with("_:")) {
    return FailedPrecondition("the feed's stored position is not one of load --follow: '{}'", text);
  }
  return SourcePosition{place, words[4], words[5], words[6]};
}

std::string SourcePosition::Print() const {
  return fmt::format("line {} byte {} {} {} {}", place.line, place.offset, opening, tail,
                     blank_prefix);
}

FeedSource::FeedSource(const Options& options, std::string path, Descriptor descriptor,
                       bool is_stream)
    : options_(options),
      path_(std::move(path)),
      descriptor_(std::move(descriptor)),
      is_stream_(is_stream),
      document_(options.reading, options.skips_bad_lines),
      position_{.blank_prefix = FreshBlankPrefix()},
      scratch_(kFeedTailBytes + kFeedReadBytes, '\0') {}

StatusOr<std::unique_ptr<FeedSource>> FeedSource::Open(const Options& options,
                                                       const std::string& path) {
  Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file.valid() || fstat(file.get(), &status) != 0) {
    return NotFound("{}: {}", path, LastSystemError());
  }
  const bool is_stream = path == "-" || !S_ISREG(status.st_mode);
  return std::unique_ptr<FeedSource>(
      new FeedSource(options, path == "-" ? "stdin" : path, std::move(file), is_stream));
}

StatusOr<std::unique_ptr<FeedSource>> FeedSource::Find(const Options& options,
                                                       const SourcePosition& position) {
  std::vector<StoredFile> files = RotatedFilesOf(options.path);
  if (auto followed = FileWithContent(options.path)) files.push_back(*std::move(followed));
  for (auto file = files.rbegin(); file != files.rend(); ++file) {
    HG_ASSIGN_OR_RETURN(auto source, Open(options, file->path));
    const StatusOr<bool> resumed = source->Resume(position);
    if (absl::IsInvalidArgument(resumed.status())) continue;  // It is not even of the format.
    HG_RETURN_IF_ERROR(resumed.status());
    if (*resumed) return source;
  }
  return std::unique_ptr<FeedSource>();
}

StatusOr<std::unique_ptr<FeedSource>> FeedSource::Successor() const {
  StoredFile own;
  if (fstat(descriptor_.get(), &own.status) != 0) return Failure();
  const std::optional<StoredFile> followed = FileWithContent(options_.path);
  if (is_stream_ || (followed && followed->Is(own))) return std::unique_ptr<FeedSource>();
  const std::vector<StoredFile> rotated = RotatedFilesOf(options_.path);
  auto next = std::ranges::find_if(rotated, [&](const StoredFile& file) { return file.Is(own); });
  if (next != rotated.end()) {
    ++next;
  } else if (followed && own.status.st_size > 0) {
    next = std::ranges::upper_bound(rotated, own.modified(), {}, &StoredFile::modified);
  }
  if (next != rotated.end()) return Open(options_, next->path);
  return followed ? Open(options_, followed->path) : std::unique_ptr<FeedSource>();
}

Status FeedSource::Failure() const { return DataLoss("{}: {}", path_, LastSystemError()); }

std::string FeedSource::TailBefore(uint64_t offset) const {
  const size_t size = std::min<uint64_t>(offset, kFeedTailBytes);
  return ShortDigestOf(std::string_view(bytes_).substr(offset - size - start_, size));
}

void FeedSource::DropBefore(uint64_t offset) {
  if (offset <= start_ + kFeedTailBytes) return;
  bytes_.erase(0, offset - kFeedTailBytes - start_);
  start_ = offset - kFeedTailBytes;
}

Status FeedSource::TryOpening(bool final) {
  if (opened_) return OkStatus();
  HG_ASSIGN_OR_RETURN(const auto opening, document_.Open(bytes_, final));
  if (!opening) return OkStatus();
  opened_ = true;
  position_.place = opening->records;
  position_.opening = ShortDigestOf(std::string_view(bytes_).substr(0, opening->bytes));
  return OkStatus();
}

StatusOr<bool> FeedSource::Resume(const SourcePosition& position) {
  while (!opened_) {
    HG_ASSIGN_OR_RETURN(const Growth growth, Read());
    HG_RETURN_IF_ERROR(TryOpening(growth != Growth::kGrown));
    if (growth != Growth::kGrown) break;
  }
  const uint64_t offset = position.place.offset;
  if (position_.opening != position.opening || offset < position_.place.offset) return false;
  if (!is_stream_) DropBefore(offset);  // Seeks.
  for (Growth growth = Growth::kGrown; end() < offset && growth == Growth::kGrown;) {
    if (is_stream_) DropBefore(end());
    HG_ASSIGN_OR_RETURN(growth, is_stream_ ? ReadStream() : ReadFile());
  }
  if (end() >= offset && TailBefore(offset) == position.tail) {
    position_ = position;
    return true;
  }
  if (!is_stream_) return false;
  return FailedPrecondition(
      "{} starts as the feed's input did, but does not repeat it up to line {}; send it all again, "
      "or name another feed with --feed",
      path_, position.place.line);
}

StatusOr<FeedSource::Growth> FeedSource::Read() {
  if (pending().size() > kMaxRecordBytes) {
    return WithContext(RecordTooLong(), fmt::format("{}:{}", path_, line()));
  }
  DropBefore(position_.place.offset);
  return is_stream_ ? ReadStream() : ReadFile();
}

// The last bytes are read again with the new ones, which shows a truncation even if the file has
// grown back since.
StatusOr<FeedSource::Growth> FeedSource::ReadFile() {
  const size_t known = std::min(bytes_.size(), kFeedTailBytes);
  const ssize_t size =
      pread(descriptor_.get(), scratch_.data(), scratch_.size(), static_cast<off_t>(end() - known));
  if (size < 0) return Failure();
  const std::string_view read(scratch_.data(), size);
  if (read.size() < known || !bytes_.ends_with(read.substr(0, known))) return Growth::kRewritten;
  bytes_ += read.substr(known);
  return read.size() > known ? Growth::kGrown : Growth::kNone;
}

StatusOr<FeedSource::Growth> FeedSource::ReadStream() {
  const size_t before = bytes_.size();
  pollfd input{.fd = descriptor_.get(), .events = POLLIN};
  while (!ended_ && bytes_.size() - before < kFeedReadBytes) {
    const int ready = poll(&input, 1, bytes_.size() == before ? -1 : 0);
    if (ready == 0) break;
    const ssize_t size = ready < 0 ? -1 : read(input.fd, scratch_.data(), scratch_.size());
    if (size < 0) return Failure();
    bytes_.append(scratch_.data(), size);
    ended_ = size == 0;
  }
  return bytes_.size() > before ? Growth::kGrown : Growth::kNone;
}

StatusOr<GrowingDocument::Piece> FeedSource::Peek(size_t most_records) {
  HG_RETURN_IF_ERROR(TryOpening(ended_));
  if (!opened_) return GrowingDocument::Piece();
  GrowingDocument::Piece piece =
      document_.Parse(pending(), position_.place, ended_, most_records, position_.blank_prefix);
  if (!is_stream_ && path_ != options_.path) {
    for (Status& fault : piece.faults) fault = WithContext(fault, "rotated to " + path_);
  }
  return piece;
}

SourcePosition FeedSource::After(const GrowingDocument::Piece& piece) const {
  SourcePosition after = position_;
  after.place.offset += piece.bytes;
  after.place.line += piece.lines;
  after.tail = TailBefore(after.place.offset);
  return after;
}

}  // namespace hopgraph
