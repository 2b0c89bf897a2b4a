// What a bulk load asks of one server, packed alike for this process and for another.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/request_context.h"
#include "txn/replica.h"
#include "txn/snapshot_point.h"

namespace hopgraph {

// Each is harmless to repeat. All but the first are as in IncomingTables.
struct TableCall {
  enum class Action : uint8_t {
    //           number     bytes
    kFindEmpty,  //         predicates; the reply has those that are empty
    kWrite,      // offset     a chunk
    kFinish,     // checksum   the summary
    kSeal,       // tables
  };

  std::string Pack() const;

  Action action;
  StageId stage = 0;
  uint64_t table = 0;
  uint64_t number = 0;
  std::string_view bytes;
};

StatusOr<std::string> AnswerTableCall(const RequestContext& context, Replica& replica,
                                      std::string_view packed);

// How a bulk load reaches the servers.
struct TableHosts {
  const Catalog& catalog;
  // As Cluster::TakeSnapshot. It brings `catalog` up to date.
  std::function<StatusOr<SnapshotPoint>(RequestContext&)> now;
  // Has the server answer a packed TableCall, once it has applied the log through the snapshot.
  std::function<StatusOr<std::string>(RequestContext&, ServerId, const SnapshotPoint&, std::string)>
      call;
};

}  // namespace hopgraph
