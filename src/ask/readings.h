#pragma once

#include <span>
#include <vector>

#include "ask/ask.h"
#include "ask/graph_reader.h"
#include "ask/pattern.h"

namespace hopgraph::ask {

struct Reading {
  Pattern pattern;
  Interpretation shown;
  uint32_t used_words = 0;  // One bit for each.
};

// The likeliest patterns that have results, best first.
StatusOr<std::vector<Reading>> FindReadings(GraphReader& graph, const Summary& summary,
                                            std::span<const Word> words);

}  // namespace hopgraph::ask
