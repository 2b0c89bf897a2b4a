// The commands that manage users and running requests.
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/output.h"
#include "cli/process.h"
#include "client/remote_operations.h"
#include "server/backend.h"

namespace hopgraph {
namespace {

constexpr Seconds kOperationTimeout{60};

Status PrintListing(const StatusOr<std::string>& text) {
  HG_RETURN_IF_ERROR(text.status());
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
  HG_RETURN_IF_ERROR(output->Write(*text));
  return output->Commit();
}

}  // namespace

Status Run(const AccessCommand& command) {
  AccessRequest request = command.request;
  if (!command.new_password_file.empty()) {
    HG_ASSIGN_OR_RETURN(request.password, ReadSecret(command.new_password_file));
  }
  const DatabaseOptions& options = command.database;
  MemoryBudget budget(UsableMemory() / 2);
  RequestContext context(budget, DeadlineAfter(kOperationTimeout));
  if (!options.server.empty()) {
    HG_ASSIGN_OR_RETURN(const Remote remote, RemoteOf(options.server, options.client));
    return PrintListing(CallAccessCommand(context, remote, request));
  }
  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(options, budget));
  HG_ASSIGN_OR_RETURN(const AccessReply reply,
                      RunAccessCommand(context, *database.cluster, nullptr, request));
  return PrintListing(reply.text);
}

Status Run(const RequestsCommand& command) {
  HG_ASSIGN_OR_RETURN(const Remote remote, RemoteOf(command.server, command.client));
  MemoryBudget budget(UsableMemory() / 2);
  RequestContext context(budget, DeadlineAfter(kOperationTimeout));
  return PrintListing(CallRequests(context, remote, command.kill));
}

}  // namespace hopgraph
