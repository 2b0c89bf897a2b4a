// What the phrases of a question could mean, each on its own.
#pragma once

#include <span>
#include <vector>

#include "ask/graph_reader.h"
#include "ask/pattern.h"

namespace hopgraph::ask {

struct Mention {
  enum class Type : uint8_t {
    kClass,     // The nodes whose type `property` meets `condition`.
    kProperty,  // Both ends of `property`.
    kValue,     // The nodes whose `property` meets `condition`.
    kCategory,  // The nodes that lead to those by `via`, as presidents do to the office.
  };

  Type type = Type::kValue;
  size_t begin = 0;  // Its words.
  size_t end = 0;
  double score = 0;
  bool plural = false;
  PropertyId property = 0;
  Condition condition;
  Shapes shapes;  // Of the subjects of `property`.
  PropertyId via = 0;
};

StatusOr<std::vector<Mention>> FindMentions(GraphReader& graph, const Summary& summary,
                                            std::span<const Word> words);

// One way to group the words: mentions in their order, none overlapping.
struct Phrasing {
  std::vector<const Mention*> mentions;
  double score = 1;
  uint32_t used_words = 0;  // One bit for each.
};

// The likeliest ones. A word that is left out lowers the score.
std::vector<Phrasing> FindPhrasings(std::span<const Word> words, std::span<const Mention> mentions);

}  // namespace hopgraph::ask
