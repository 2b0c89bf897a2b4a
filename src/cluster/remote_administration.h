#pragma once

#include <memory>

#include "cluster/administration.h"
#include "cluster/peers.h"

namespace hopgraph {

// As Cluster::ListServers, for the servers that `catalog` knows. Asks them side by side.
std::vector<ServerStatus> AskServers(RequestContext& context, const Catalog& catalog, Peers& peers);

// All three must outlive the result.
std::unique_ptr<Administration> MakeAdministration(const Catalog& catalog, Peers& peers,
                                                   SequencerClient& sequencer);

}  // namespace hopgraph
