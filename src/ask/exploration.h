#pragma once

#include "ask/ask.h"
#include "ask/readings.h"

namespace hopgraph::ask {

// Takes the question's steps from `reading`, and finds one page of the results and what they offer.
StatusOr<ResultSet> ExploreReading(GraphReader& graph, const Summary& summary,
                                   const Reading& reading, const Question& question);

}  // namespace hopgraph::ask
