// A pattern in the making, and the choice of its result.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ask/mentions.h"
#include "ask/pattern.h"

namespace hopgraph::ask {

struct Draft {
  // The vertices of a mention, which differ only for a property or a category.
  struct Place {
    size_t subject = 0;
    size_t object = 0;
  };

  const Phrasing* phrasing = nullptr;
  Pattern pattern;
  std::vector<std::optional<Place>> places;  // One for each mention.
};

struct ScoredPattern {
  Pattern pattern;
  double score = 0;
};

// For a draft that has all its mentions: its pattern with each vertex that could be the result, and
// how well that agrees with the order of the words, from 0 to 1.
std::vector<ScoredPattern> ChooseResults(const Summary& summary, std::span<const Word> words,
                                         const Draft& draft);

}  // namespace hopgraph::ask
