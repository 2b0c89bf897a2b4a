#include "cli/commands.h"
#include "cli/database.h"
#include "cli/output.h"
#include "cli/result_sinks.h"
#include "cli/terminal.h"
#include "dql/scanner.h"
#include "formats/input.h"
#include "server/backend.h"
#include "server/bounded_input.h"
#include "server/text.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

StatusOr<std::string> TextOf(const QueryCommand& command, Reservation& memory) {
  if (command.file.empty()) return command.text;
  HG_ASSIGN_OR_RETURN(const auto file, InputFile::Open(command.file));
  return ReadAll(*file, memory);
}

bool WantsTable(const QueryCommand& command) { return EqualsIgnoringCase(command.format, "table"); }

// No SPARQL request begins as one of DQL's does.
bool IsDql(std::string_view text) {
  dql::Scanner in(text);
  return in.Peek() == '{' || in.TakeKeyword("query") || in.TakeKeyword("schema") ||
         in.TakeKeyword("upsert") || in.TakeKeyword("fragment");
}

// Runs a request, and returns its plans if they were asked for.
using Runner = std::function<StatusOr<std::string>(RequestContext&, const Database&)>;

StatusOr<Runner> SparqlRunner(const QueryCommand& command, std::string_view text, Explain explain,
                              Output& output) {
  if (!command.parameters.empty()) return InvalidArgument("--param is for DQL");
  if (!command.base.empty()) HG_RETURN_IF_ERROR(WithContext(CheckIri(command.base), "--base"));
  HG_ASSIGN_OR_RETURN(const std::shared_ptr<ResultSink> sink, SinkOfFormat(command.format, output));
  const SparqlRequest request{.text = text, .base_iri = command.base, .explain = explain};
  return [=](RequestContext& context, const Database& database) -> StatusOr<std::string> {
    HG_ASSIGN_OR_RETURN(const auto outcome, database.coordinator->Sparql(context, request, *sink));
    return outcome.plan;
  };
}

StatusOr<Runner> DqlRunner(const QueryCommand& command, std::string_view text, Explain explain,
                           Output& output) {
  if (!WantsTable(command) && !EqualsIgnoringCase(command.format, "json")) {
    return InvalidArgument("--format: DQL is answered in json, not in '{}'", command.format);
  }
  DqlText request{.text = text, .explain = explain};
  request.parameters.insert(command.parameters.begin(), command.parameters.end());
  return [request, &output](RequestContext& context,
                            const Database& database) -> StatusOr<std::string> {
    const auto write = [&output](std::string_view json) { return output.Write(json); };
    HG_ASSIGN_OR_RETURN(std::string plans, database.dql->Run(context, request, write));
    if (request.explain != Explain::kPlan) HG_RETURN_IF_ERROR(write("\n"));
    return plans;
  };
}

}  // namespace

Status Run(const QueryCommand& command) {
  MemoryBudget budget(command.database.memory);
  Reservation text_memory(budget);
  HG_ASSIGN_OR_RETURN(const std::string text, TextOf(command, text_memory));
  Explain explain = command.explain ? Explain::kPlan : Explain::kNo;
  if (command.profile) explain = Explain::kProfile;
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
  const bool is_dql = IsDql(text);
  HG_ASSIGN_OR_RETURN(const Runner run,
                      (is_dql ? DqlRunner : SparqlRunner)(command, text, explain, *output));

  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(command.database, budget));
  RequestContext context(budget, DeadlineAfter(Seconds(command.timeout_seconds)));
  HG_ASSIGN_OR_RETURN(const std::string plan, run(context, database));
  if (command.explain) return output->Write(Printable(plan));
  if (!command.profile) return OkStatus();

  const std::string profile =
      fmt::format("\n{}calls: hops={}, total={}", plan, context.hop_calls(), context.total_calls());
  if (WantsTable(command) && !is_dql) return output->Write(Printable(profile) + "\n");
  PrintNote(profile);  // Standard output stays a document that programs can read.
  return OkStatus();
}

}  // namespace hopgraph
