// Statements as the lines of Dgraph's export files.
#pragma once

#include <string>
#include <string_view>

#include "loader/dgraph_files.h"
#include "term/term.h"

namespace hopgraph {

// A node is a uid node or a kName, and a literal has the form that its type stores. `facets` are
// packed or unbound. A line of JSON begins with the ",\n" that parts it from the one before.
void AppendDgraphStatement(DgraphFormat format, Term subject, std::string_view predicate,
                           Term object, Term facets, std::string& out);

// Whether a literal of a predicate that has no schema reads back as the same term.
bool SurvivesExport(DgraphFormat format, Term literal);

}  // namespace hopgraph
