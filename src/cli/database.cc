#include "cli/database.h"

#include <filesystem>

#include "analytics/library.h"
#include "base/scratch_file.h"
#include "client/remote_coordinator.h"
#include "client/remote_dql_commands.h"
#include "server/web_sources.h"
#include "term/iri.h"

namespace hopgraph {

StatusOr<Database> OpenDatabase(const DatabaseOptions& options, MemoryBudget& budget,
                                Caches caches) {
  Database database;
  if (options.data.empty() && options.etcd.empty()) {
    HG_ASSIGN_OR_RETURN(const Remote remote, RemoteOf(options.server, options.client));
    database.coordinator = MakeRemoteCoordinator(remote);
    database.dql = MakeRemoteDqlCommands(remote);
    return database;
  }
  if (!options.data.empty()) SetScratchFolder(ScratchFolder(options.data));
  std::vector<Address> allowed;
  for (const std::string& host : options.allowed_hosts) {
    HG_ASSIGN_OR_RETURN(allowed.emplace_back(), ParseAddress(host));
  }
  HG_ASSIGN_OR_RETURN(analytics::Library library, analytics::Library::Load(options.plugins));
  database.library = std::make_shared<const analytics::Library>(std::move(library));
  HG_RETURN_IF_ERROR(CheckAddresses(options.etcd));
  HG_RETURN_IF_ERROR(AssumeNodeIdentity(options.node_tls));
  HG_ASSIGN_OR_RETURN(database.cluster,
                      options.etcd.empty()
                          ? OpenLocalCluster(options.data, budget, caches, options.history_bytes)
                          : ConnectToCluster(options.etcd, budget, caches));
  database.sources = MakeWebSources(std::move(allowed));
  database.coordinator =
      Coordinator::Make(*database.cluster, database.sources.get(), database.library.get());
  database.dql = DqlCommands::Make(*database.cluster, *database.coordinator->dql());
  return database;
}

StatusOr<Database> OpenExistingDatabase(const DatabaseOptions& options, MemoryBudget& budget) {
  const std::filesystem::path data = options.data;
  std::error_code ignored;
  if (!data.empty() && !exists(data / "store", ignored) &&
      !(is_directory(data, ignored) && is_empty(data, ignored))) {
    return NotFound("{} is not a data folder; 'hopgraph load' and 'hopgraph serve' create one",
                    options.data);
  }
  return OpenDatabase(options, budget);
}

StatusOr<GraphTarget> TargetOfOption(const std::optional<std::string>& graph) {
  if (!graph) return GraphTarget{};
  HG_RETURN_IF_ERROR(WithContext(CheckIri(*graph), "--graph"));
  return GraphTarget{GraphTarget::Type::kNamed, *graph};
}

Status CheckAddresses(const std::vector<std::string>& addresses) {
  for (const std::string& address : addresses) {
    HG_RETURN_IF_ERROR(ParseAddressWithPort(address).status());
  }
  return OkStatus();
}

}  // namespace hopgraph
