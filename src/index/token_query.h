// What a search asks of the indexes, as plain data.
#pragma once

#include <cstdint>
#include <vector>

#include "index/tokenizer.h"
#include "index/vector.h"
#include "term/column.h"

namespace hopgraph {

// The subjects that are in at least `needed` of the lists of `tokens` and the results of `parts`.
struct TokenQuery {
  Tokenizer tokenizer = Tokenizer::kTerm;
  Column tokens;  // Distinct.
  // If not empty, `needed` is 1 and each token stands for all from it to this one, inclusive.
  Column last_tokens;
  std::vector<TokenQuery> parts;
  uint64_t needed = 1;  // At least 1.

  bool needs_all() const { return needed == tokens.size() + parts.size(); }
};

// How an hnsw index is built and searched.
struct GraphOptions {
  Metric metric = Metric::kEuclidean;
  // The candidates that are kept in view while adding a vector, and while searching.
  uint32_t build_width = 150;
  uint32_t search_width = 90;

  friend bool operator==(const GraphOptions&, const GraphOptions&) = default;
};

// The subjects of about the `count` vectors that are nearest to `target`.
struct NearestQuery {
  GraphOptions options;
  std::vector<float> target;
  uint64_t count = 0;
};

}  // namespace hopgraph
