// @groupby.
#pragma once

#include <string>
#include <vector>

#include "dql_read/lists.h"
#include "dql_read/session.h"

namespace hopgraph::dql {

// The groups of list i are the rows in [offsets[i], offsets[i + 1]), the smallest first.
struct Groups {
  Buffer<uint32_t> offsets;
  std::vector<std::string> names;  // Of the keys, and then of the aggregates.
  std::vector<Column> columns;     // One for each name.
};

// Groups the nodes of each list, and defines the variables of the field's aggregates.
StatusOr<Groups> GroupLists(Session& session, const Field& field, const Lists& members);

}  // namespace hopgraph::dql
