#include "cli/commands.h"
#include "cli/database.h"
#include "cli/output.h"
#include "formats/input.h"
#include "server/rdf_format.h"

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

}  // namespace

Status Run(const ExportCommand& command) {
  HG_ASSIGN_OR_RETURN(const Format format, FormatOf(command));
  HG_ASSIGN_OR_RETURN(GraphTarget target, TargetOfOption(command.graph));
  if (command.default_graph) target.type = GraphTarget::Type::kDefault;

  MemoryBudget budget(command.database.memory);
  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(command.database, budget));
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open(command.file));
  const auto compressor =
      Compressor::Make(CompressionOfFileName(command.file),
                       [&output](std::string_view bytes) { return output->Write(bytes); });
  const auto sink = MakeResultWriter(
      format, [&compressor](std::string_view text) { return compressor->Write(text); });
  RequestContext context(budget);
  HG_RETURN_IF_ERROR(database.coordinator->Export(context, target, *sink));
  HG_RETURN_IF_ERROR(compressor->Finish());
  return output->Commit();
}

}  // namespace hopgraph
