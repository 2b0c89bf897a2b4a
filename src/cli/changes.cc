// `hopgraph changes`.
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/process.h"
#include "cli/terminal.h"
#include "client/remote_changes.h"

namespace hopgraph {

Status Run(const ChangesCommand& command) {
  HG_ASSIGN_OR_RETURN(const Remote remote, RemoteOf(command.server, command.client));
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
  MemoryBudget budget(UsableMemory() / 2);
  RequestContext context(budget);
  return FollowChanges(
      context, remote, command.from, command.predicates,
      [](uint64_t position) { PrintNote(fmt::format("following the commits after {}", position)); },
      [&](std::string_view line) { return output->Write(line); });
}

}  // namespace hopgraph
