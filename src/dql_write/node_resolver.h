#pragma once

#include <span>
#include <vector>

#include "base/status.h"
#include "dql_write/edge_writer.h"
#include "term/column.h"

namespace hopgraph::dql {

// Copies `columns` with a kNode for each IRI and blank node, and reserves the uids that they
// choose. Blank nodes that `blank_nodes` lacks get consecutive uids, in order, and are added to it.
StatusOr<std::vector<Column>> ResolveNodes(std::span<const Column* const> columns,
                                           Destination& destination,
                                           EdgeWriter::BlankNodes& blank_nodes);

}  // namespace hopgraph::dql
