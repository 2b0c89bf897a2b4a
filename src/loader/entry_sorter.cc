#include "loader/entry_sorter.h"

#include <algorithm>
#include <utility>

#include "loader/merge.h"

namespace hopgraph::loader {
namespace {

// The memory that an entry takes while it is sorted: its text, its payloads in arrays with room to
// grow, their sorted copies, and its sort keys.
inline size_t BytesOf(const Entry& entry) {
  return (entry.extra.bound() ? 96 : 72) + TextBytes(entry.key) + TextBytes(entry.target) +
         TextBytes(entry.extra);
}

// A merge holds one decoded chunk of each run.
constexpr size_t kMergeWidth = 64;
size_t ChunkBytes(size_t memory_bytes) {
  return std::min<size_t>(memory_bytes / kMergeWidth / 2, 512 << 10);
}

class EntryCursor {
 public:
  explicit EntryCursor(const Spill& spill) : reader_(spill) {}

  StatusOr<bool> Next() {
    if (next_ == chunk_.size()) {
      HG_ASSIGN_OR_RETURN(const bool more, reader_.Next());
      if (!more) return false;
      HG_ASSIGN_OR_RETURN(chunk_, DecodeEntries(reader_.in()));
      next_ = 0;
    }
    entry_ = chunk_[next_++];
    return true;
  }
  const Entry& key() const { return entry_; }

 private:
  SpillReader reader_;
  Entries chunk_;
  size_t next_ = 0;
  Entry entry_;
};

}  // namespace

Status EntrySorter::Add(const Entry& entry) {
  held_.AppendCopy(entry);
  const size_t bytes = BytesOf(entry);
  held_bytes_ += bytes;
  largest_entry_ = std::max(largest_entry_, bytes);
  return held_bytes_ > memory_bytes_ ? SpillHeld() : OkStatus();
}

Status EntrySorter::SortHeld(Sink sink) {
  held_bytes_ = 0;
  const Entries sorted = SortDistinct(std::exchange(held_, {}));
  const size_t limit = ChunkBytes(memory_bytes_);
  for (size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
    for (size_t bytes = 0; end < sorted.size() && bytes <= limit; ++end) {
      bytes += BytesOf(sorted[end]);
    }
    Entries chunk;
    chunk.AppendRange(sorted, begin, end);
    HG_RETURN_IF_ERROR(sink(chunk));
  }
  return OkStatus();
}

Status EntrySorter::SpillHeld() {
  return WriteRun([&](Sink sink) { return SortHeld(sink); });
}

Status EntrySorter::WriteRun(absl::FunctionRef<Status(Sink)> produce) {
  if (!file_) {
    HG_ASSIGN_OR_RETURN(file_, workspace_.NewScratchFile());
  }
  SpillWriter writer(file_, workspace_.piece_bytes);
  HG_RETURN_IF_ERROR(produce([&](const Entries& chunk) {
    EncodeEntries(chunk, writer.out());
    return writer.EndRecord();
  }));
  HG_ASSIGN_OR_RETURN(runs_.emplace_back(), writer.Finish());
  return OkStatus();
}

Status EntrySorter::Merge(std::span<const Spill> runs, Sink sink) const {
  Entries chunk;
  size_t bytes = 0;
  HG_RETURN_IF_ERROR(MergeSpills<EntryCursor>(runs, [&](const EntryCursor& cursor, size_t /*run*/) {
    if (!chunk.empty() && chunk[chunk.size() - 1] == cursor.key()) return OkStatus();
    if (bytes > ChunkBytes(memory_bytes_)) {
      HG_RETURN_IF_ERROR(sink(std::exchange(chunk, {})));
      bytes = 0;
    }
    chunk.AppendCopy(cursor.key());
    bytes += BytesOf(cursor.key());
    return OkStatus();
  }));
  return sink(chunk);
}

Status EntrySorter::Drain(Sink sink) {
  if (runs_.empty()) return SortHeld(sink);
  HG_RETURN_IF_ERROR(SpillHeld());
  // An entry may be far larger than a chunk is meant to be.
  const size_t width = std::clamp<size_t>(memory_bytes_ / largest_entry_ / 2, 2, kMergeWidth);
  while (runs_.size() > width) {
    const size_t count = std::min(width, runs_.size() - width + 1);
    HG_RETURN_IF_ERROR(WriteRun([&](Sink run) { return Merge({runs_.data(), count}, run); }));
    runs_.erase(runs_.begin(), runs_.begin() + static_cast<ptrdiff_t>(count));
  }
  return Merge(runs_, sink);
}

}  // namespace hopgraph::loader
