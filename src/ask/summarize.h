#pragma once

#include "ask/graph_reader.h"
#include "ask/summary.h"

namespace hopgraph::ask {

// Reads each predicate two or three times. The same statements always give the same readings.
Status Summarize(GraphReader& graph, Summary& summary);

}  // namespace hopgraph::ask
