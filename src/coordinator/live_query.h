// One run of a live query.
#pragma once

#include <cstdint>
#include <string>

#include "cluster/cluster.h"
#include "coordinator/watched_reads.h"
#include "dql/parser.h"
#include "sparql/parameters.h"

namespace hopgraph {

inline constexpr size_t kMostLiveQueryBytes = 1 << 20;
inline constexpr size_t kMostLiveResultBytes = 16 << 20;

// As SubscribeRequest in proto/live.proto.
struct LiveQuery {
  bool is_dql = false;
  std::string text;
  dql::Parameters parameters;
  std::string format;
  std::string base_iri;
  sparql::Parameters sparql_parameters;
};

struct LiveAnswer {
  std::string document;
  // Equal for equal results, in whatever order the rows came, unless the query sorts them.
  uint64_t digest = 0;
  WatchedReads reads;  // Resolved.
};

// Runs it on a new snapshot. The document is charged to `memory`. Fails with InvalidArgument for a
// request that writes, or that depends on more than the store.
StatusOr<LiveAnswer> RunLiveQuery(RequestContext& context, Cluster& cluster, const LiveQuery& query,
                                  Reservation& memory);

}  // namespace hopgraph
