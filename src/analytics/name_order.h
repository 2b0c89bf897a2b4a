#pragma once

#include "hopgraph/graph.h"
#include "term/names.h"

namespace hopgraph::analytics {

// Lists the rows of `vertices` as people would order them: nodes that DQL made by uid, other nodes
// by name, with runs of digits compared as numbers, and then literals by value.
Status OrderByName(RequestContext& context, Names& names, const Column& vertices,
                   Vector<VertexId>& order);

}  // namespace hopgraph::analytics
