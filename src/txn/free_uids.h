#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "term/uid.h"

namespace hopgraph {

// A few runs of uids that nobody has been given or has chosen. It only ever shrinks, and forgets
// the runs that it has no room for, so its size does not depend on how many uids were chosen.
class FreeUids {
 public:
  // Takes `count` consecutive uids from the lowest run that has them.
  std::optional<Uid> Take(uint64_t count);
  // Takes a chosen uid, and returns whether it was free. A short run below it goes too, so that
  // those who number their own nodes from 1 never meet an allocated one.
  bool Remove(Uid uid);
  // Whether any of the `count` uids from `first` on is free.
  bool Overlaps(Uid first, uint64_t count) const;
  // These runs without `margin` uids at either end.
  FreeUids Narrowed(uint64_t margin) const;

  void Encode(std::string& out) const;
  static FreeUids Decode(ByteReader& in);

 private:
  static constexpr size_t kMostRuns = 4;

  struct Run {
    Uid begin;
    Uid end;
    uint64_t size() const { return end - begin; }
  };

  absl::InlinedVector<Run, kMostRuns + 1> runs_ = {{1, UidOfNode(0)}};  // Ascending.
};

// What the log knows of the uids of a namespace.
struct UidState {
  FreeUids free;
  uint64_t count = 0;  // Roughly how many are in use.
};

void EncodeUidState(const UidState& state, std::string& out);
UidState DecodeUidState(ByteReader& in);

}  // namespace hopgraph
