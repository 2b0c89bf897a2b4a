// TAO's published mix of operations (Bronson et al., USENIX ATC 2013), and a graph to run it on.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "../generator/random.h"
#include "term/term.h"

namespace hopgraph::tao {

inline constexpr std::array kTypes = {"likes", "follows"};
inline constexpr int64_t kLatestTime = 1'000'000;
inline constexpr int kRangeLimit = 50;
inline constexpr double kWriteShare = 0.002;

// The ids are 1 to `objects`. Everything else follows from hashes, so a client need not read it.
struct Graph {
  // 45% of the lists are empty, and 64% of the others have one edge. The tail is a power law.
  static uint64_t SizeOf(uint64_t id, size_t type) {
    const double draw = static_cast<double>(HashOf(id, type, ~uint64_t{0}) >> 11) * 0x1p-53;
    if (draw < 0.45) return 0;
    return static_cast<uint64_t>(std::min(std::pow((1 - draw) / 0.55, -1 / 1.47), 10'000.0));
  }
  uint64_t TargetOf(uint64_t id, size_t type, uint64_t edge) const {
    return 1 + (HashOf(id, type, 0) % objects + edge * 7919) % objects;
  }
  static int64_t TimeOf(uint64_t id, size_t type, uint64_t edge) {
    return static_cast<int64_t>(HashOf(id, type, edge + 1) % kLatestTime);
  }
  static uint64_t HashOf(uint64_t id, size_t type, uint64_t salt) {
    return MixBits(MixBits(MixBits(id * kTypes.size() + type) + salt) + 1);
  }

  uint64_t objects;
};

struct Operation {
  enum Kind : uint8_t {
    kGetObject,
    kGetAssociation,
    kRange,
    kTimeRange,
    kCount,
    kAddAssociation,
    kDeleteAssociation,
    kChangeType,
    kAddObject,
    kUpdateObject,
    kDeleteObject,
  };

  const char* type_name() const { return kTypes[type]; }
  const char* other_type_name() const { return kTypes[1 - type]; }

  Kind kind;
  uint64_t id;
  size_t type;
  uint64_t id2;
  int64_t time;  // Also the low end of a time range.
};

// Reads and writes take their ids from one Zipf distribution, so the hottest keys change the most.
class Mix {
 public:
  Mix(Graph graph, uint64_t seed) : graph_(graph), random_(seed) {}

  bool NextIsWrite() { return random_.Chance(kWriteShare); }
  Operation Read() { return Draw(Operation::kGetObject, std::array{28.9, 15.7, 40.9, 2.8, 11.7}); }
  // Only objects that the run has added are deleted, so that the hot ones stay.
  Operation Write() {
    Operation write = Draw(Operation::kAddAssociation, std::array{52.5, 8.3, 0.9, 16.5, 20.7, 2.0});
    if (write.kind != Operation::kDeleteObject) return write;
    if (added_.empty()) return Write();
    write.id = added_.back();
    added_.pop_back();
    return write;
  }
  void NoteAdded(uint64_t id) { added_.push_back(id); }

 private:
  Operation Draw(Operation::Kind first, std::span<const double> shares) {
    double left = 0;
    for (const double share : shares) left += share;
    left *= random_.Fraction();
    size_t kind = 0;
    while (kind + 1 < shares.size() && (left -= shares[kind]) >= 0) ++kind;
    // The multiplier scatters the hot ids over the store.
    const uint64_t id = 1 + random_.Zipf(graph_.objects) * 1'000'003 % graph_.objects;
    const size_t type = random_.Below(kTypes.size());
    // One of the list's edges, or the next one. So lists keep about their size.
    const uint64_t edge = random_.Below(Graph::SizeOf(id, type) + 1);
    return {static_cast<Operation::Kind>(first + kind), id, type, graph_.TargetOf(id, type, edge),
            static_cast<int64_t>(random_.Below(kLatestTime))};
  }

  const Graph graph_;
  Random random_;
  std::vector<uint64_t> added_;
};

}  // namespace hopgraph::tao
