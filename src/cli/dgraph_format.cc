#include "cli/dgraph_format.h"

#include <filesystem>

#include "base/text.h"
#include "formats/input.h"

namespace hopgraph {

StatusOr<std::optional<DgraphFormat>> DgraphFormatOf(const std::string& path,
                                                     const std::string& format, bool has_schema) {
  if (EqualsIgnoringCase(format, "dgraph-rdf")) return DgraphFormat::kRdf;
  if (EqualsIgnoringCase(format, "dgraph-json")) return DgraphFormat::kJson;
  const std::string ending = std::filesystem::path(WithoutCompressionEnding(path)).extension();
  const bool json = format.empty() && EqualsIgnoringCase(ending, ".json");
  if (!has_schema) {
    if (!json) return std::nullopt;
    return InvalidArgument("for Dgraph's JSON in '{}', give --schema FILE", path);
  }
  if (json) return DgraphFormat::kJson;
  if (format.empty() && (path == "-" || EqualsIgnoringCase(ending, ".rdf")))
    return DgraphFormat::kRdf;
  return InvalidArgument(
      "--schema goes with Dgraph's files, and '{}' names none; use .rdf or .json, or give --format "
      "dgraph-rdf or dgraph-json",
      format.empty() ? path : format);
}

}  // namespace hopgraph
