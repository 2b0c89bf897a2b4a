// What objects and associations need of the graph, as one pipeline for the executor.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "cluster/cluster.h"
#include "plan/batch.h"

namespace hopgraph::objects {

// Of the edges with low <= time <= high, newest first: `limit` of them after the first `skip`.
struct Window {
  int64_t high = std::numeric_limits<int64_t>::max();
  int64_t low = std::numeric_limits<int64_t>::min();
  uint64_t skip = 0;
  uint64_t limit = 0;
};

struct FoundEdge {
  NodeId object = 0;
  int64_t time = 0;
  Term facets;  // Packed, or unbound.
};

struct FoundValue {
  NodeId predicate = 0;
  std::string_view name;
  Term value;  // As it is stored.
};

struct Found {
  std::vector<FoundValue> values;  // Ascending by name, and then by value.
  NodeId predicate = 0;            // Of the edges. 0 if the type's name has no id.
  std::vector<FoundEdge> edges;    // Newest first, and then by ascending object.
  uint64_t total = 0;              // Of a window, between its times.
};

// Gathers lookups, and then makes them all with at most one call to each replica set. Each Add
// returns the number of its result. What it is given must outlive this.
class Lookups {
 public:
  Lookups(RequestContext& context, Snapshot& snapshot)
      : context_(context), snapshot_(snapshot), memory_(context.budget()) {}

  // The subject's literals, of every predicate.
  size_t AddValues(NodeId subject) { return Add({.goal = Goal::kValues, .subject = subject}); }
  size_t AddWindow(NodeId subject, std::string_view type, const Window& window) {
    return Add({.goal = Goal::kWindow, .subject = subject, .type = type, .window = window});
  }
  // The edges to those of `uids` that the subject has.
  size_t AddEdges(NodeId subject, std::string_view type, std::span<const uint64_t> uids) {
    return Add({.goal = Goal::kEdges, .subject = subject, .type = type, .uids = uids});
  }

  // At most once. The results last as long as this does.
  Status Run();
  const Found& operator[](size_t number) const { return found_[number]; }

 private:
  enum class Goal : uint8_t { kValues, kWindow, kEdges };
  struct Lookup {
    Goal goal;
    NodeId subject;
    std::string_view type;
    Window window;
    std::span<const uint64_t> uids;
  };

  size_t Add(const Lookup& lookup) {
    lookups_.push_back(lookup);
    return lookups_.size() - 1;
  }
  Status ResolveTypes();
  Status Execute();
  Status Collect(const Batch& batch);
  Status NameValues();

  RequestContext& context_;
  Snapshot& snapshot_;
  Reservation memory_;
  std::vector<Lookup> lookups_;
  std::vector<Found> found_;
  TextArena text_;
};

}  // namespace hopgraph::objects
