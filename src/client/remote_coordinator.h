#pragma once

#include <memory>

#include "coordinator/coordinator.h"

namespace hopgraph {

class Connection;

// The coordinator of a server, used just as one in this process is.
std::unique_ptr<Coordinator> MakeRemoteCoordinator(std::shared_ptr<Connection> server);

}  // namespace hopgraph
