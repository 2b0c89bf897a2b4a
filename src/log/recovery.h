// Rebuilds the log in an emptied or rewound etcd from what the stopped nodes have kept of it.
#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <map>
#include <set>
#include <string>

#include "base/ids.h"
#include "log/etcd.h"
#include "log/membership.h"

namespace hopgraph {

// What one node's folder knows.
struct LogRemains {
  using Visit = absl::FunctionRef<Status(std::string_view record)>;

  LogMember member;                     // `durable` is how far it has applied the log.
  std::string checkpoint;               // The state there,
  std::map<ServerId, uint64_t> tokens;  // and the nodes that were in the cluster then.
  // Visits the last records, ascending and without a gap. Those past `durable` are ignored.
  std::function<Status(Visit)> for_each_record;
};

// Adds one folder's remains to etcd, and returns the nodes whose folders are still needed, apart
// from those in `lost`. Until there are none, no node can use the log. Harmless to repeat. Fails if
// a sequencer is running, or if etcd holds another history than the folder.
StatusOr<std::set<ServerId>> RecoverLog(Etcd& etcd, const LogRemains& remains,
                                        const std::set<ServerId>& lost);

}  // namespace hopgraph
