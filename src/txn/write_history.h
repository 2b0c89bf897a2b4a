#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "txn/footprint.h"
#include "txn/read_set.h"

namespace hopgraph {

// When each place was last written, in memory bounded by the number of tablets and `places`.
// What it has forgotten counts as written, so it may see a conflict too many but never misses one.
// Not thread-safe.
class WriteHistory {
 public:
  // Nothing is known of the commits through `start`.
  WriteHistory(Timestamp start, size_t places) : start_(start), generation_size_(places / 2) {}

  // A larger write to one tablet should count for all of it, and not push the small ones out.
  size_t most_rows() const { return generation_size_ / 8; }
  size_t bytes() const;

  void Record(Namespace space, Timestamp at, const Footprint& footprint);
  // Lets the writes to the tablet so far count for every part of it, as they must once its schema
  // asks for keys that they did not leave.
  void Blur(Namespace space, NodeId predicate);

  // True if a commit after `read_at` may have written to `reads`.
  bool Conflicts(Namespace space, const ReadSet& reads, Timestamp read_at) const;
  // The same, for what `footprint` excludes.
  bool Conflicts(Namespace space, const Footprint& footprint, Timestamp read_at) const;

 private:
  struct Written {
    Timestamp any = 0;    // The last write to some part,
    Timestamp whole = 0;  // and the last that counts for every part.
  };
  struct SpaceWritten : Written {
    Timestamp default_graph_cleared = 0;
  };
  using Generation = absl::flat_hash_map<PlaceKey, Timestamp>;

  bool WrittenAfter(const Written& tablet, PlaceKey key, Timestamp read_at) const;
  std::vector<NodeId> PredicatesWrittenAfter(Namespace space, Timestamp read_at) const;

  const Timestamp start_;
  const size_t generation_size_;
  absl::flat_hash_map<Namespace, SpaceWritten> spaces_;
  absl::flat_hash_map<std::pair<Namespace, NodeId>, Written> tablets_;
  Generation newer_;
  Generation older_;
  Timestamp older_through_ = 0;
  Timestamp forgotten_through_ = 0;
};

}  // namespace hopgraph
