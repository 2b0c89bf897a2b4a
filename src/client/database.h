#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "client/remote.h"
#include "cluster/cluster.h"
#include "coordinator/coordinator.h"
#include "coordinator/dql_commands.h"

namespace hopgraph {

// A coordinator and what it stands on, so that its users need not care where the data is.
struct Database {
  std::optional<Remote> remote;
  std::unique_ptr<Cluster> cluster;  // Null if there is a `remote`.
  std::unique_ptr<RemoteSources> sources;
  std::shared_ptr<const analytics::Library> library;
  std::unique_ptr<Coordinator> coordinator;
  std::unique_ptr<DqlCommands> dql;
};

// Connects on first use. A request's deadline and cancellation reach the server, and the server's
// calls are counted in its context. A write whose call breaks on the way fails with UnknownOutcome.
Database RemoteDatabase(const Remote& remote);

// With a coordinator in this process. SERVICE and LOAD may reach `allowed_hosts`. Without a
// `library`, there are only the built-in algorithms.
Database LocalDatabase(std::unique_ptr<Cluster> cluster, std::vector<Address> allowed_hosts = {},
                       std::shared_ptr<const analytics::Library> library = nullptr);

// Adds a file of RDF, whose name gives its format, in one commit. Returns how many statements it
// has.
StatusOr<uint64_t> LoadRdfFile(RequestContext& context, const Database& database,
                               const std::string& path, const std::string& base_iri);

}  // namespace hopgraph
