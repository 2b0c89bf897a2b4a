// The commands that run until they are told to stop.
#include <spdlog/spdlog.h>

#include "base/scratch_file.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/process.h"
#include "cluster/roles.h"
#include "server/grpc_api.h"
#include "server/http_api.h"

namespace hopgraph {
namespace {

constexpr std::chrono::seconds kHealthInterval{1};

void LogListener(std::string_view protocol, Address address, uint16_t port) {
  address.port = port;
  spdlog::info("serving {} on {}", protocol, address.ToString());
  if (!address.IsLoopback()) {
    spdlog::warn("whoever can reach {} can read and change all data", address.ToString());
  }
}

}  // namespace

Status Run(const ServeCommand& command) {
  HG_ASSIGN_OR_RETURN(const Address http_address, ParseAddressWithPort(command.http));
  HG_ASSIGN_OR_RETURN(const Address grpc_address, ParseAddressWithPort(command.grpc));
  ShutdownSignal shutdown;
  MemoryBudget budget(command.database.memory);
  HG_ASSIGN_OR_RETURN(const Database database,
                      OpenDatabase(command.database, budget, Caches::kWarm));
  const Backend backend{*database.coordinator, *database.cluster, budget,
                        Seconds(command.timeout_seconds)};
  // gRPC comes first, so that /health speaks for both.
  HG_ASSIGN_OR_RETURN(const auto grpc, GrpcApi::Start(grpc_address, backend));
  HG_ASSIGN_OR_RETURN(const auto http, StartHttpApi(http_address, backend));
  spdlog::info("the memory budget is {} MiB", budget.limit() >> 20);
  LogListener("gRPC", grpc_address, grpc->port());
  LogListener("HTTP", http_address, http->port());
  while (!shutdown.Wait(std::chrono::hours(1))) {
  }
  return OkStatus();
}

Status Run(const StorageCommand& command) {
  HG_RETURN_IF_ERROR(CheckAddresses(command.node.etcd));
  HG_RETURN_IF_ERROR(CheckAddresses({command.node.listen}));
  ShutdownSignal shutdown;
  MemoryBudget budget(command.memory);
  SetScratchFolder(ScratchFolder(command.node.data));
  HG_ASSIGN_OR_RETURN(const auto server, StorageServer::Start(command.node, budget));
  while (!shutdown.Wait(kHealthInterval)) HG_RETURN_IF_ERROR(server->Health());
  return OkStatus();
}

}  // namespace hopgraph
