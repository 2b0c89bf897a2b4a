#pragma once

#include <memory>

#include "coordinator/dql_commands.h"
#include "server/address.h"

namespace hopgraph {

// Runs the commands on the server whose gRPC address is `address`.
std::unique_ptr<DqlCommands> MakeRemoteDqlCommands(const Address& address);

}  // namespace hopgraph
