// The places that a commit writes, as hashes. Two that collide only cause a conflict too many.
#pragma once

#include <cstdint>
#include <vector>

#include "catalog/schema.h"
#include "catalog/write_set.h"

namespace hopgraph {

using PlaceKey = uint64_t;

// Some statements of the subject were written, or its objects were cleared. A write leaves one of
// the two.
PlaceKey TouchedSubjectKey(Namespace space, NodeId predicate, NodeId subject);
PlaceKey ClearedSubjectKey(Namespace space, NodeId predicate, NodeId subject);

struct Footprint {
  struct Tablet {
    NodeId predicate = 0;
    bool whole = false;  // It counts as written everywhere, and `written` is empty.
    std::vector<PlaceKey> written;
    // Under snapshot isolation, what no other commit may have written since the snapshot.
    bool excludes_all = false;
    std::vector<PlaceKey> excluded;
  };

  enum class Use : uint8_t { kRecord, kRecordAndCheck };

  // A tablet with more than `most_rows` rows of writes is recorded whole.
  static Footprint Of(Namespace space, const WriteSet& writes, const SchemaView& schema, Use use,
                      size_t most_rows);

  bool clears_default_graph = false;
  bool clears_any_graph = false;
  std::vector<Tablet> tablets;
};

}  // namespace hopgraph
