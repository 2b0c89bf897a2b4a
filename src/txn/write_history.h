#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <tuple>
#include <utility>

#include "base/ids.h"
#include "catalog/write_set.h"
#include "txn/read_set.h"

namespace hopgraph {

// When each place was last written, in memory bounded by the number of tablets and `subjects`.
// What it has forgotten counts as written, so it may see a conflict too many but never misses one.
// Not thread-safe.
class WriteHistory {
 public:
  // Nothing is known of the commits through `start`.
  explicit WriteHistory(Timestamp start, size_t subjects = 1 << 17)
      : start_(start), generation_size_(subjects / 2) {}

  void Record(Namespace space, Timestamp at, const WriteSet& writes);
  void RecordWholeTablet(Namespace space, Timestamp at, NodeId predicate);

  // True if a commit after `read_at` may have written to `reads`.
  bool Conflicts(Namespace space, const ReadSet& reads, Timestamp read_at) const;

 private:
  struct Written {
    Timestamp any = 0;    // The last write to some part,
    Timestamp whole = 0;  // and the last that counts for every part.
  };
  using Subject = std::tuple<Namespace, NodeId, NodeId>;
  using Generation = absl::flat_hash_map<Subject, Timestamp>;

  const Timestamp start_;
  const size_t generation_size_;
  absl::flat_hash_map<Namespace, Written> spaces_;
  absl::flat_hash_map<std::pair<Namespace, NodeId>, Written> tablets_;
  Generation newer_;
  Generation older_;
  Timestamp older_through_ = 0;
  Timestamp forgotten_through_ = 0;
};

}  // namespace hopgraph
