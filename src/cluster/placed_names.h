// The dictionary, wherever its pieces are.
#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <memory>

#include "cluster/peers.h"
#include "txn/replica.h"

namespace hopgraph {

// Calls the holders of the pieces that it needs, without a cache. `refresh` brings `catalog` up to
// date after a piece has moved, and is null if that happens by itself.
std::unique_ptr<Names> MakeRemoteNames(const Catalog& catalog, Peers& peers,
                                       std::function<Status(RequestContext&)> refresh);

// Reads the replica's own dictionary while it has every piece, and otherwise `remote`.
std::unique_ptr<Names> MakeNodeNames(const Replica& replica, Names& remote);

// Runs `read` on the replica's dictionary. Fails with Aborted unless that has `ids` throughout.
Status ReadOwnNames(const Replica& replica, Namespace space, const SubjectRanges& ids,
                    absl::FunctionRef<Status(Dictionary&)> read);

}  // namespace hopgraph
