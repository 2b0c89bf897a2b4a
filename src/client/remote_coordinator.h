#pragma once

#include <memory>

#include "client/remote.h"
#include "coordinator/coordinator.h"

namespace hopgraph {

// The coordinator at a gRPC address, used just as one in this process is: a request's deadline and
// cancellation reach the server, and the server's calls are counted in its context. Connects on
// first use. A write whose call breaks on the way fails with UnknownOutcome.
std::unique_ptr<Coordinator> MakeRemoteCoordinator(const Remote& remote);

}  // namespace hopgraph
