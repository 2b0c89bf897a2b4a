#include "cli/commands.h"
#include "cli/database.h"
#include "cli/output.h"
#include "cli/table_writer.h"
#include "cli/terminal.h"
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

StatusOr<std::unique_ptr<ResultSink>> SinkOf(const QueryCommand& command, Output& output) {
  const auto write = [&output](std::string_view text) { return output.Write(text); };
  if (WantsTable(command)) return MakeTableWriter(write);
  const std::optional<Format> format = FormatOfName(command.format);
  if (!format) return InvalidArgument("--format: '{}' is not a format", command.format);
  return MakeResultWriter(*format, write);
}

}  // namespace

Status Run(const QueryCommand& command) {
  MemoryBudget budget(command.database.memory);
  Reservation text_memory(budget);
  HG_ASSIGN_OR_RETURN(const std::string text, TextOf(command, text_memory));
  SparqlRequest request{.text = text, .base_iri = command.base};
  if (!command.base.empty()) HG_RETURN_IF_ERROR(WithContext(CheckIri(command.base), "--base"));
  if (command.explain) request.explain = Explain::kPlan;
  if (command.profile) request.explain = Explain::kProfile;
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
  HG_ASSIGN_OR_RETURN(const auto sink, SinkOf(command, *output));

  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(command.database, budget));
  RequestContext context(budget, DeadlineAfter(Seconds(command.timeout_seconds)));
  HG_ASSIGN_OR_RETURN(const auto outcome, database.coordinator->Sparql(context, request, *sink));
  if (command.explain) return output->Write(Printable(outcome.plan));
  if (!command.profile) return OkStatus();

  const std::string profile = fmt::format("\n{}calls: hops={}, total={}", outcome.plan,
                                          context.hop_calls(), context.total_calls());
  if (WantsTable(command)) return output->Write(Printable(profile) + "\n");
  PrintNote(profile);  // Standard output stays a document that programs can read.
  return OkStatus();
}

}  // namespace hopgraph
