#include "cli/commands.h"
#include "cli/database.h"
#include "cli/dgraph_format.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "formats/input.h"
#include "formats/rdf_format.h"

namespace hopgraph {
namespace {

StatusOr<Format> FormatOf(const ExportCommand& command) {
  if (command.format.empty() && command.file == "-") return Format::kNQuads;
  const std::optional<Format> format =
      AsRdf(command.format.empty() ? FormatOfFileName(command.file) : FormatOfName(command.format));
  if (format) return *format;
  return InvalidArgument("'{}' names no RDF format; give --format nq, trig, nt, ttl or rdfxml",
                         command.format.empty() ? command.file : command.format);
}

// Compresses what `produce` writes, as the file's name asks.
Status WriteFile(const std::string& path, absl::FunctionRef<Status(const WriteText&)> produce) {
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open(path));
  const auto compressor =
      Compressor::Make(CompressionOfFileName(path),
                       [&output](std::string_view bytes) { return output->Write(bytes); });
  HG_RETURN_IF_ERROR(
      produce([&compressor](std::string_view text) { return compressor->Write(text); }));
  HG_RETURN_IF_ERROR(compressor->Finish());
  return output->Commit();
}

StatusOr<bool> HasNamedGraphs(RequestContext& context, Coordinator& coordinator) {
  std::string answer;
  const auto sink = MakeResultWriter(Format::kJson, [&answer](std::string_view text) {
    answer += text;
    return OkStatus();
  });
  HG_RETURN_IF_ERROR(coordinator.Sparql(context, {.text = "ASK { GRAPH ?g {} }"}, *sink).status());
  return answer.find("true") != std::string::npos;
}

Status ExportForDgraph(const ExportCommand& command, DgraphFormat format) {
  if (command.schema.empty()) return InvalidArgument("Dgraph's formats need --schema FILE");
  if (command.schema == command.file) return InvalidArgument("--schema needs a file of its own");
  // Finds a mistyped folder before the data is written.
  HG_RETURN_IF_ERROR(Output::Open(command.schema).status());
  MemoryBudget budget(command.database.memory);
  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(command.database, budget));
  RequestContext context(budget);
  HG_ASSIGN_OR_RETURN(const bool has_named_graphs, HasNamedGraphs(context, *database.coordinator));
  DgraphExport exported;
  HG_RETURN_IF_ERROR(WriteFile(command.file, [&](const WriteText& write) -> Status {
    HG_ASSIGN_OR_RETURN(exported, database.dql->Export(context, format, write));
    return OkStatus();
  }));
  HG_RETURN_IF_ERROR(
      WriteFile(command.schema, [&](const WriteText& write) { return write(exported.schema); }));
  if (has_named_graphs) {
    PrintNote("named graphs were left out, as Dgraph has none; N-Quads keeps their statements");
  }
  if (exported.inexact_values > 0) {
    PrintNote(
        fmt::format("values that Dgraph's types cannot hold exactly, and that were changed or "
                    "left out: {}; N-Quads keeps them all",
                    exported.inexact_values));
  }
  return OkStatus();
}

}  // namespace

Status Run(const ExportCommand& command) {
  HG_ASSIGN_OR_RETURN(const auto dgraph,
                      DgraphFormatOf(command.file, command.format, !command.schema.empty()));
  if (dgraph) return ExportForDgraph(command, *dgraph);
  HG_ASSIGN_OR_RETURN(const Format format, FormatOf(command));
  HG_ASSIGN_OR_RETURN(GraphTarget target, TargetOfOption(command.graph));
  if (command.default_graph) target.type = GraphTarget::Type::kDefault;

  MemoryBudget budget(command.database.memory);
  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(command.database, budget));
  RequestContext context(budget);
  return WriteFile(command.file, [&](const WriteText& write) {
    return database.coordinator->Export(context, target, *MakeResultWriter(format, write));
  });
}

}  // namespace hopgraph
