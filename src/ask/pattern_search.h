#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "ask/draft.h"
#include "ask/routes.h"

namespace hopgraph::ask {

// Joins the mentions of each phrasing into patterns, one mention at a time and best first. It reads
// only the summary, and its effort is bounded.
class PatternSearch {
 public:
  struct Found : ScoredPattern {
    const Phrasing* phrasing = nullptr;
  };

  // All three must outlive it.
  PatternSearch(const Summary& summary, std::span<const Word> words,
                std::span<const Phrasing> phrasings);

  // The best pattern that is left, if it scores at least `least`.
  std::optional<Found> Next(double least);
  // After too many of these it gives up on that set of words, and tries with fewer.
  void NoteEmpty(const Found& found);

 private:
  // How one more mention is to join a draft.
  struct Joint {
    std::shared_ptr<const Draft> draft;
    size_t mention = 0;
    size_t vertex = 0;
    const Route* route = nullptr;  // From `vertex`. Null for the first mention, or if it `fills`.
    bool at_object = false;        // Of a property.
    bool fills = false;            // It is the value of a property that ends at `vertex`.
  };

  void Advance(Draft draft, double score);
  void OfferJoints(const std::shared_ptr<const Draft>& draft, size_t mention, double score);
  Shapes ShapesOf(const Mention& mention, bool at_object) const;
  Draft Apply(const Joint& joint) const;

  const Summary& summary_;
  const std::span<const Word> words_;
  Routes routes_;
  std::multimap<double, std::variant<Joint, Found>, std::greater<>> queue_;
  size_t drafts_ = 0;
  std::map<uint32_t, size_t> effort_;  // By the words that it was spent on, in drafts.
};

}  // namespace hopgraph::ask
