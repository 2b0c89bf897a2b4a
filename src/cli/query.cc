#include "base/bounded_input.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/output.h"
#include "cli/result_sinks.h"
#include "cli/terminal.h"
#include "client/text_request.h"
#include "dql/request_start.h"
#include "formats/input.h"
#include "server/backend.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

StatusOr<std::string> TextOf(const QueryCommand& command, Reservation& memory) {
  if (command.file.empty()) return command.text;
  HG_ASSIGN_OR_RETURN(const auto file, InputFile::Open(command.file));
  return ReadAll(*file, memory);
}

StatusOr<TextRequest> RequestOf(const QueryCommand& command, std::string_view text,
                                MemoryBudget& budget) {
  if (!command.base.empty()) HG_RETURN_IF_ERROR(WithContext(CheckIri(command.base), "--base"));
  TextRequest request{.text = text, .base_iri = command.base};
  if (command.explain) request.explain = Explain::kPlan;
  if (command.profile) request.explain = Explain::kProfile;
  for (const auto& [name, value] : command.parameters) {
    request.parameters[name] = Column::Repeat({Kind::kString, value}, 1);
  }
  RequestContext context(budget);
  for (const auto& [name, value] : command.terms) {
    StatusOr<Column> terms = ParseTerms(context, value);
    if (!terms.ok()) return WithContext(terms.status(), "--term " + name);
    if (!request.parameters.emplace(name, *std::move(terms)).second) {
      return InvalidArgument("both --param and --term give ${}", name);
    }
  }
  return request;
}

}  // namespace

Status Run(const QueryCommand& command) {
  MemoryBudget budget(command.database.memory);
  Reservation text_memory(budget);
  HG_ASSIGN_OR_RETURN(const std::string text, TextOf(command, text_memory));
  HG_ASSIGN_OR_RETURN(TextRequest request, RequestOf(command, text, budget));
  const bool is_dql = dql::StartsAsDql(text);
  const bool wants_table = EqualsIgnoringCase(command.format, "table");
  if (is_dql && !wants_table && !EqualsIgnoringCase(command.format, "json")) {
    return InvalidArgument("--format: DQL is answered in json, not in '{}'", command.format);
  }
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
  HG_ASSIGN_OR_RETURN(const auto sink, SinkOfFormat(command.format, *output));

  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(command.database, budget));
  RequestContext context(budget, DeadlineAfter(Seconds(command.timeout_seconds)));
  HG_ASSIGN_OR_RETURN(const std::string plan,
                      RunText(context, database, std::move(request), *sink,
                              std::bind_front(&Output::Write, output.get())));
  if (command.explain) return output->Write(Printable(plan));
  if (is_dql) HG_RETURN_IF_ERROR(output->Write("\n"));
  if (!command.profile) return OkStatus();

  const std::string profile = fmt::format("\n{}calls: {}", plan, DescribeCalls(context));
  if (wants_table && !is_dql) return output->Write(Printable(profile) + "\n");
  PrintNote(profile);  // Standard output stays a document that programs can read.
  return OkStatus();
}

}  // namespace hopgraph
