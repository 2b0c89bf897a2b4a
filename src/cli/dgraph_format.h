// Which of `load` and `export` concern Dgraph's files.
#pragma once

#include <optional>
#include <string>

#include "base/status.h"
#include "loader/dgraph_files.h"

namespace hopgraph {

// Empty for the W3C formats and tables. ".rdf" is also RDF/XML, so a name decides only under
// --schema. `format` is the value of --format.
StatusOr<std::optional<DgraphFormat>> DgraphFormatOf(const std::string& path,
                                                     const std::string& format, bool has_schema);

}  // namespace hopgraph
