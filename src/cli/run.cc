// `hopgraph run`.
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/output.h"
#include "cli/result_sinks.h"
#include "cli/terminal.h"
#include "server/backend.h"

namespace hopgraph {
namespace {

std::string Describe(const AlgorithmProgress& job) {
  std::string text = fmt::format(
      "{} vertices, {} statements, {} workers, {} supersteps, {} bytes sent, {:.4f} s computing",
      job.vertices, job.statements, job.workers, job.supersteps, job.bytes_sent,
      job.compute_seconds);
  if (job.recoveries == 0) return text;
  return fmt::format("{}, {} recoveries, resumed after superstep {}", text, job.recoveries,
                     job.resumed_after);
}

}  // namespace

Status Run(const RunCommand& command) {
  MemoryBudget budget(command.database.memory);
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
  HG_ASSIGN_OR_RETURN(const auto sink, SinkOfFormat(command.format, *output));
  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(command.database, budget));
  RequestContext context(budget, DeadlineAfter(Seconds(command.timeout_seconds)));

  AlgorithmRequest request = command.request;
  request.observe = [&](const AlgorithmProgress& job) {
    if (command.progress) PrintNote(Describe(job));
    return OkStatus();
  };
  return database.coordinator->RunAlgorithm(context, request, *sink);
}

}  // namespace hopgraph
