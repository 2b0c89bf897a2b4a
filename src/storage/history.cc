#include "storage/history.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>

#include "storage/keys.h"

namespace hopgraph::storage {
namespace {

// The eras that share a snapshot go together, so this is how long they may outlast the horizon.
constexpr std::chrono::seconds kSnapshotEvery(60);
// Each has a file for readers to open.
constexpr size_t kMostErasPerSnapshot = 64;

Status TooOld(Timestamp at, Timestamp oldest) {
  return FailedPrecondition(
      "the snapshot at timestamp {} is too old: the oldest that is kept is {}; start again", at,
      oldest);
}

}  // namespace

// Deleted once its era and its readers are gone.
class History::DeltaFile {
 public:
  explicit DeltaFile(std::filesystem::path path) : path_(std::move(path)) {}
  DeltaFile(const DeltaFile&) = delete;
  DeltaFile& operator=(const DeltaFile&) = delete;
  ~DeltaFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  const std::filesystem::path path_;
};

Status History::Past::ScanDeltas(const kv::Database& database, std::string_view prefix,
                                 kv::Database::Visitor visit) const {
  HG_RETURN_IF_ERROR(database.Scan(prefix, visit, snapshot.get()));
  for (const auto& file : files)
    HG_RETURN_IF_ERROR(database.ScanTable(file->path(), prefix, visit));
  return OkStatus();
}

History::History(const kv::Database& database, Timestamp folded)
    : database_(database), folder_(database.folder() / "history"), end_(folded) {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void History::Add(const Fold& fold, std::shared_ptr<const kv::Snapshot> snapshot) {
  const std::lock_guard lock(mutex_);
  // The folds within one large commit need no era, as nobody reads half of it.
  const bool interrupted = std::exchange(interrupted_, fold.through <= end_);
  if (fold.through <= end_) return;
  eras_.push_back({end_, fold, Clock::now(), !interrupted, std::move(snapshot)});
  end_ = fold.through;
}

void History::Interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
}

size_t History::IndexOf(Timestamp at) const {
  const auto end_of = [](const Era& era) { return era.fold.through; };
  return std::ranges::upper_bound(eras_, at, {}, end_of) - eras_.begin();
}

size_t History::SnapshotFor(size_t era) const {
  while (!eras_[era].snapshot) --era;
  return era;
}

void History::Thin(Clock::time_point time, size_t most_bytes) {
  while (const std::optional<Era> era = NextToThin(time, most_bytes)) {
    const StatusOr<std::shared_ptr<const DeltaFile>> file = WriteDeltas(*era);
    if (!file.ok()) {
      spdlog::warn("an old snapshot stays whole: {}", Message(file.status()));
      continue;
    }
    const std::lock_guard lock(mutex_);
    const size_t index = IndexOf(era->begin);
    if (index == 0) continue;  // It has expired, or those before it have.
    eras_[index].file = *file;
    eras_[index].snapshot = nullptr;
  }
}

std::optional<History::Era> History::NextToThin(Clock::time_point time, size_t most_bytes) {
  const std::lock_guard lock(mutex_);
  for (size_t next = IndexOf(thinned_); next < eras_.size() && eras_[next].ended <= time; ++next) {
    const Era& era = eras_[next];
    thinned_ = era.fold.through;
    if (next == 0 || !era.continues) continue;
    const size_t first = SnapshotFor(next - 1);
    size_t bytes = 0;
    for (size_t i = first; i <= next; ++i) bytes += eras_[i].fold.bytes;
    if (bytes <= most_bytes && next - first < kMostErasPerSnapshot &&
        era.ended < eras_[first].ended + kSnapshotEvery) {
      return era;
    }
  }
  return std::nullopt;
}

StatusOr<std::shared_ptr<const History::DeltaFile>> History::WriteDeltas(const Era& era) const {
  std::error_code ignored;  // Writing the file then fails.
  std::filesystem::create_directory(folder_, ignored);
  auto file = std::make_shared<const DeltaFile>(folder_ / fmt::format("{}.deltas", era.begin));
  // It does not outlive the process, and so needs no sync.
  std::ofstream out(file->path(), std::ios::binary);
  const auto write = [&](std::string_view bytes) {
    out.write(bytes.data(), std::ssize(bytes)).flush();
    return out ? OkStatus() : ResourceExhausted("cannot write {}", file->path().string());
  };
  HG_ASSIGN_OR_RETURN(const auto table, kv::StreamTable(write));
  const auto copy = [&](std::string_view key, std::string_view value) {
    return NumberOfKey(key) <= era.fold.sequence ? table->Put(key, value) : OkStatus();
  };
  HG_RETURN_IF_ERROR(database_.Scan(AllDeltasPrefix(), copy, era.snapshot.get()));
  HG_RETURN_IF_ERROR(table->Finish());
  return file;
}

void History::Expire(Timestamp horizon) {
  std::vector<Era> expired;  // Their files are deleted outside the lock.
  const std::lock_guard lock(mutex_);
  horizon_ = std::max(horizon_.load(), horizon);
  const size_t needed = IndexOf(horizon);
  const auto end =
      eras_.begin() + static_cast<ptrdiff_t>(needed < eras_.size() ? SnapshotFor(needed) : needed);
  std::move(eras_.begin(), end, std::back_inserter(expired));
  eras_.erase(eras_.begin(), end);
}

Status History::CheckHorizon(Timestamp at) const {
  return at < horizon_ ? TooOld(at, horizon_) : OkStatus();
}

StatusOr<History::Past> History::Find(Timestamp at) const {
  const std::lock_guard lock(mutex_);
  const Timestamp oldest = eras_.empty() ? end_ : eras_.front().begin;
  if (at < oldest) return TooOld(at, std::max(oldest, horizon_.load()));
  HG_CHECK(at < end_);
  const size_t last = IndexOf(at);
  const size_t first = SnapshotFor(last);
  Past past{eras_[last].begin, eras_[last].fold.through, eras_[first].snapshot};
  for (size_t era = first + 1; era <= last; ++era) past.files.push_back(eras_[era].file);
  return past;
}

void History::KeepWarm(std::shared_ptr<const void> directory) {
  const std::lock_guard lock(mutex_);
  warm_.emplace_back(Clock::now(), std::move(directory));
}

void History::CoolBefore(Clock::time_point time) {
  const std::lock_guard lock(mutex_);
  while (!warm_.empty() && warm_.front().first <= time) warm_.pop_front();
}

}  // namespace hopgraph::storage
