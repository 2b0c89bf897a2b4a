// A transaction's uncommitted writes, in the form that its own reads need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "base/ids.h"
#include "catalog/write_set.h"

namespace hopgraph {

// Consecutive writes to one predicate.
struct WriteLayer {
  static constexpr size_t kLargeBytes = 4 << 10;

  // In every process, it stands for these writes together with all that lie below them.
  uint64_t id = 0;
  WriteSet writes;  // One tablet, and no flag that clears a graph.
  size_t bytes = writes.bytes();

  NodeId predicate() const { return writes.tablets.begin()->first; }
  const TabletWrites& tablet() const { return writes.tablets.begin()->second; }
  // Whether it is worth keeping what is made of it. A small one is replaced by the next write.
  bool large() const { return bytes >= kLargeBytes; }
};

// Oldest first. Each is at least twice the size of the next, so there are few, and a row is copied
// only a logarithmic number of times.
using WriteLayers = std::vector<std::shared_ptr<const WriteLayer>>;

// Copies share their layers.
struct PendingWrites {
  WriteSet clears;  // Takes effect first. Has only the flags that clear graphs, its tablets' too.
  std::map<NodeId, WriteLayers> tablets;  // By predicate.

  bool empty() const { return clears.empty() && tablets.empty(); }
  // `earlier` may be null.
  static std::shared_ptr<const PendingWrites> After(const PendingWrites* earlier, WriteSet later);
  // Appends sets that have the same effect, in order.
  void AppendSteps(std::vector<WriteSet>& steps) const;
};

}  // namespace hopgraph
