#pragma once

#include <memory>

#include "client/remote.h"
#include "coordinator/dql_commands.h"

namespace hopgraph {

// Runs the commands on the server.
std::unique_ptr<DqlCommands> MakeRemoteDqlCommands(const Remote& remote);

}  // namespace hopgraph
