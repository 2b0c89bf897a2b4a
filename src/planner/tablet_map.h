#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/status.h"
#include "catalog/statistics.h"
#include "catalog/subject_range.h"

namespace hopgraph {

struct PredicateSchema;

// To the planner and the executor, the nodes that hold the same pieces are one server, which shows
// a hop only the statements of those pieces.
struct TabletShare {
  ServerId server = 0;
  SubjectRanges subjects;
};

struct TabletInfo {
  ServerId server = 0;                                 // 0 if the predicate has no statements.
  std::shared_ptr<const TabletStatistics> statistics;  // Never null.
  const PredicateSchema* schema = nullptr;  // Null for an open predicate. Lives as long as the map.
  // Empty unless the tablet is divided among several servers, of which `server` is the first.
  std::vector<TabletShare> shares;
};

// Where the tablets of one snapshot are, and how large.
class TabletMap {
 public:
  virtual ~TabletMap() = default;

  // One entry for each predicate. Statistics may be stale; the server is exact.
  virtual StatusOr<std::vector<TabletInfo>> Describe(std::span<const NodeId> predicates) = 0;
  // The servers that hold any tablet, ascending.
  virtual std::vector<ServerId> Servers() const = 0;
  // Roughly how many uid nodes there are, which the dictionary does not count.
  virtual uint64_t UidCount() const { return 0; }
  // If not, a variable matches only the named graphs that show a statement.
  virtual bool ListsEmptyGraphs() const { return true; }
  // For plans: an address, or "local".
  virtual std::string ServerName(ServerId server) const = 0;
};

}  // namespace hopgraph
