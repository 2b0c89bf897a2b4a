#include "cli/database.h"

#include <filesystem>

#include "analytics/library.h"
#include "base/scratch_file.h"
#include "term/iri.h"

namespace hopgraph {

StatusOr<Database> OpenDatabase(const DatabaseOptions& options, MemoryBudget& budget,
                                Caches caches) {
  if (options.data.empty() && options.etcd.empty()) {
    HG_ASSIGN_OR_RETURN(const Remote remote, RemoteOf(options.server, options.client));
    return RemoteDatabase(remote);
  }
  if (!options.data.empty()) SetScratchFolder(ScratchFolder(options.data));
  std::vector<Address> allowed;
  for (const std::string& host : options.allowed_hosts) {
    HG_ASSIGN_OR_RETURN(allowed.emplace_back(), ParseAddress(host));
  }
  HG_ASSIGN_OR_RETURN(analytics::Library library, analytics::Library::Load(options.plugins));
  HG_RETURN_IF_ERROR(CheckAddresses(options.etcd));
  HG_RETURN_IF_ERROR(AssumeNodeIdentity(options.node_tls));
  HG_ASSIGN_OR_RETURN(std::unique_ptr<Cluster> cluster,
                      options.etcd.empty()
                          ? OpenLocalCluster(options.data, budget, caches, options.history_bytes)
                          : ConnectToCluster(options.etcd, budget, caches));
  return LocalDatabase(std::move(cluster), std::move(allowed),
                       std::make_shared<const analytics::Library>(std::move(library)));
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
