#pragma once

#include <memory>

#include "coordinator/dql_commands.h"

namespace hopgraph {

class Connection;

// Runs the commands on the server.
std::unique_ptr<DqlCommands> MakeRemoteDqlCommands(std::shared_ptr<Connection> server);

}  // namespace hopgraph
