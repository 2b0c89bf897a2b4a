#include "ask/report.h"
#include "ask/summary_cache.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "client/remote_ask.h"
#include "server/backend.h"

namespace hopgraph {
namespace {

StatusOr<std::string> AskDatabase(RequestContext& context, const Database& database,
                                  const ask::Question& question, bool as_text) {
  if (database.remote) return AskRemote(context, *database.remote, question, as_text);
  ask::SummaryCache summaries;
  HG_ASSIGN_OR_RETURN(const ask::Findings findings, ask::Ask(
                                                        context, *database.cluster, summaries,
                                                        [] { return std::string(); }, question));
  return as_text ? TextReport(findings) : JsonReport(findings);
}

}  // namespace

Status Run(const AskCommand& command) {
  MemoryBudget budget(command.database.memory);
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(command.database, budget));
  RequestContext context(budget, DeadlineAfter(Seconds(command.timeout_seconds)));
  const bool as_text = command.format == "text";
  HG_ASSIGN_OR_RETURN(const std::string report,
                      AskDatabase(context, database, command.question, as_text));
  return output->Write(as_text ? Printable(report) : report);
}

}  // namespace hopgraph
