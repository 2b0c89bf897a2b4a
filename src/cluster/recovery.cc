// The command that rebuilds etcd, for one node's folder.

#include "log/recovery.h"

#include "cluster/data_folder.h"
#include "cluster/log_tail.h"
#include "cluster/roles.h"
#include "cluster/seed.h"

namespace hopgraph {

StatusOr<std::set<ServerId>> RecoverFromFolder(const std::filesystem::path& data,
                                               const std::vector<std::string>& etcd,
                                               const std::set<ServerId>& lost,
                                               MemoryBudget& budget) {
  if (std::error_code ignored; !exists(StoreFolder(data), ignored)) {
    return NotFound("{} is not a storage node's folder", data.string());
  }
  HG_ASSIGN_OR_RETURN(const std::unique_ptr<Etcd> client, Etcd::Make(etcd));
  HG_ASSIGN_OR_RETURN(const DataFolder folder, OpenStorageNodeFolder(data, budget));
  Replica& replica = *folder.replica;
  if (replica.id() == 0) {
    return FailedPrecondition(
        "the node of {} has not finished joining a cluster; empty the folder, and name the node "
        "with --without if it is asked for",
        data.string());
  }
  HG_ASSIGN_OR_RETURN(const LogPosition durable, replica.Sync());
  const ServerRecord self = replica.catalog().Server(replica.id());
  const LogTail tail(*folder.database);
  LogRemains remains{
      .member = {self.token, self.address, durable, self.zone, self.replicas},
      .checkpoint = replica.Checkpoint(replica.progress()),
      .for_each_record = [&](LogRemains::Visit visit) { return tail.ForEach(visit); }};
  for (const CatalogServer& server : replica.catalog().Servers()) {
    if (server.state != ServerState::kDropped) remains.tokens[server.id] = server.record.token;
  }
  StatusOr<std::set<ServerId>> awaited = RecoverLog(*client, remains, lost);
  HG_RETURN_IF_ERROR(WithContext(awaited.status(), data.string()));
  return awaited;
}

}  // namespace hopgraph
