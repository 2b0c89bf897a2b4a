// The commands that look after a cluster.

#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/database.h"
#include "cli/output.h"
#include "cli/process.h"
#include "cli/terminal.h"
#include "client/remote_cluster_commands.h"

namespace hopgraph {

Status Run(const ClusterCommand& command) {
  HG_ASSIGN_OR_RETURN(const Remote remote, RemoteOf(command.server, command.client));
  MemoryBudget budget(UsableMemory() / 2);
  RequestContext context(budget);
  HG_ASSIGN_OR_RETURN(const ClusterReply reply,
                      CallClusterCommand(context, remote, command.request));
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
  HG_RETURN_IF_ERROR(output->Write(reply.text));
  HG_RETURN_IF_ERROR(output->Commit());
  return reply.finding.empty() ? OkStatus() : DataLoss("{}", reply.finding);
}

Status Run(const RecoverCommand& command) {
  HG_RETURN_IF_ERROR(CheckAddresses(command.etcd));
  HG_RETURN_IF_ERROR(AssumeNodeIdentity(command.node_tls));
  MemoryBudget budget(UsableMemory() / 2);
  const std::set<ServerId> lost(command.without.begin(), command.without.end());
  std::set<ServerId> awaited;
  for (const std::string& data : command.data) {
    // The recovery must not end before the last of these folders, whatever `lost` says.
    const bool last = &data == &command.data.back();
    HG_ASSIGN_OR_RETURN(
        awaited, RecoverFromFolder(data, command.etcd, last ? lost : std::set<ServerId>(), budget));
  }
  PrintNote(awaited.empty() ? "etcd is recovered; start the storage nodes"
                            : fmt::format("the recovery still needs the folders of these nodes: {}",
                                          fmt::join(awaited, ", ")));
  return OkStatus();
}

}  // namespace hopgraph
