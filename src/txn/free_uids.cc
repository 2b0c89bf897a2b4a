#include "txn/free_uids.h"

#include <algorithm>

namespace hopgraph {

std::optional<Uid> FreeUids::Take(uint64_t count) {
  for (Run& run : runs_) {
    if (run.size() < count) continue;
    run.begin += count;
    return run.begin - count;
  }
  return std::nullopt;
}

bool FreeUids::Remove(Uid uid) {
  constexpr uint64_t kShortRun = uint64_t{1} << 32;
  const auto run = std::ranges::upper_bound(runs_, uid, {}, &Run::end);
  if (run == runs_.end() || uid < run->begin) return false;
  const Run below{run->begin, uid};
  run->begin = uid + 1;
  if (below.size() < std::min(kShortRun, run->size())) return true;
  runs_.insert(run, below);
  // The first run stays, since it keeps the allocated uids small and dense.
  if (runs_.size() > kMostRuns) {
    runs_.erase(std::ranges::min_element(runs_.begin() + 1, runs_.end(), {}, &Run::size));
  }
  return true;
}

bool FreeUids::Overlaps(Uid first, uint64_t count) const {
  return std::ranges::any_of(runs_, [&](const Run& run) {
    return std::max(first, run.begin) < std::min(first + count, run.end);
  });
}

FreeUids FreeUids::Narrowed(uint64_t margin) const {
  FreeUids narrowed;
  narrowed.runs_.clear();
  for (const Run& run : runs_) {
    if (run.size() > 2 * margin) narrowed.runs_.push_back({run.begin + margin, run.end - margin});
  }
  return narrowed;
}

void FreeUids::Encode(std::string& out) const {
  PutVarint(out, runs_.size());
  for (const Run& run : runs_) {
    PutVarint(out, run.begin);
    PutVarint(out, run.end);
  }
}

FreeUids FreeUids::Decode(ByteReader& in) {
  FreeUids free;
  free.runs_.clear();
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
    free.runs_.push_back({in.Varint(), in.Varint()});
  }
  return free;
}

void EncodeUidState(const UidState& state, std::string& out) {
  state.free.Encode(out);
  PutVarint(out, state.count);
}

UidState DecodeUidState(ByteReader& in) { return {FreeUids::Decode(in), in.Varint()}; }

}  // namespace hopgraph
