#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "term/column.h"

namespace hopgraph {

struct ResultTable {
  std::vector<std::string> variables;
  // One column of `rows` terms for each variable. Nodes are kName terms.
  std::vector<Column> columns;
  size_t rows = 0;
};

// Parses the SPARQL JSON results of a SELECT. Blank nodes get names that no other document has.
// Fails with InvalidArgument, naming the row and the cause.
StatusOr<ResultTable> ReadJsonResults(std::string_view json);

}  // namespace hopgraph
