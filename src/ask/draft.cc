#include "ask/draft.h"

#include <numeric>

namespace hopgraph::ask {
namespace {

class ResultChooser {
 public:
  ResultChooser(const Summary& summary, std::span<const Word> words, const Draft& draft)
      : summary_(summary), words_(words), draft_(draft), mentions_(draft.phrasing->mentions) {}

  std::vector<ScoredPattern> Run() const {
    const double fit = WordOrderFit() * PluralFit();
    std::vector<ScoredPattern> choices;
    for (const auto& [vertex, score] : Candidates()) {
      ScoredPattern& choice = choices.emplace_back(ScoredPattern{draft_.pattern, fit * score});
      choice.pattern.result = vertex;
      choice.score *= SettleLooseEnds(choice.pattern) * ImpliedFit(vertex, {});
    }
    return choices;
  }

 private:
  bool Is(size_t mention, Mention::Type type) const { return mentions_[mention]->type == type; }
  const Property& PropertyOf(size_t mention) const {
    return summary_.properties[mentions_[mention]->property];
  }
  Draft::Place PlaceOf(size_t mention) const {
    return draft_.places[mention].value_or(Draft::Place{});
  }

  // A question asks for the last noun of its first noun phrase: "french authors' books", "books by
  // french authors". That phrase ends at a gap, or at a property after a class, which may be a
  // verb.
  std::vector<size_t> MentionsByProminence() const {
    size_t end = 1;
    while (end < mentions_.size() && mentions_[end - 1]->end == mentions_[end]->begin &&
           !(end > 1 && Is(end - 1, Mention::Type::kProperty) &&
             !Is(end - 2, Mention::Type::kValue))) {
      ++end;
    }
    std::vector<size_t> order(mentions_.size());
    std::iota(order.begin(), order.end(), 0);
    std::reverse(order.begin(), order.begin() + static_cast<ptrdiff_t>(end));
    return order;
  }

  // Whether the words have already said what lies at one end of the property `mention`.
  bool IsGiven(size_t vertex, size_t mention) const {
    for (size_t other = 0; other < mentions_.size(); ++other) {
      if (Is(other, Mention::Type::kProperty) || PlaceOf(other).subject != vertex) continue;
      if (other > mention || (Is(other, Mention::Type::kValue) && PropertyOf(other).is_naming())) {
        return true;
      }
    }
    return draft_.pattern.vertices[vertex].condition.has_value();
  }

  // As "parts of" does, and a verb between a stop word and its object: "what causes sleep".
  bool NamesSubject(size_t mention) const {
    const bool is_verb = mention == 0 && mentions_.size() > 1 && mentions_[0]->begin > 0 &&
                         words_[mentions_[0]->begin - 1].is_stop() &&
                         mentions_[0]->end == mentions_[1]->begin &&
                         !Is(1, Mention::Type::kProperty);
    return is_verb || !PropertyOf(mention).preposition.empty();
  }

  std::map<size_t, double> Candidates() const {
    std::map<size_t, double> scores;
    const auto offer = [&](size_t vertex, double score) {
      scores[vertex] = std::max(scores[vertex], score);
    };
    double next = 1;
    const std::vector<size_t> order = MentionsByProminence();
    for (const size_t mention : order) {
      auto [named, other] = PlaceOf(mention);
      if (Is(mention, Mention::Type::kValue)) continue;
      if (Is(mention, Mention::Type::kProperty)) {
        if (!NamesSubject(mention)) std::swap(named, other);
        const bool is_only_open_end = IsGiven(named, mention) && !mentions_[mention]->plural;
        if (!IsGiven(other, mention)) offer(other, (is_only_open_end ? 0.75 : 0.55) * next);
        if (IsGiven(named, mention)) continue;
      }
      offer(named, next);
      next *= 0.4;
    }
    if (!scores.empty()) return scores;
    for (const size_t mention : order) {
      offer(PlaceOf(mention).subject, next);
      next *= 0.4;
    }
    return scores;
  }

  // What stands before a property is its subject, and what follows is its object. A stop word after
  // it turns that round ("liked by", "members of"), unless its own label ends in one.
  double WordOrderFit() const {
    double fit = 1;
    for (size_t mention = 0; mention < mentions_.size(); ++mention) {
      if (!Is(mention, Mention::Type::kProperty)) continue;
      const Draft::Place place = PlaceOf(mention);
      if (!HoldsNodes(draft_.pattern.vertices[place.object].shapes)) continue;
      const size_t after = mentions_[mention]->end;
      const bool turned = after < words_.size() && words_[after].is_stop() &&
                          PropertyOf(mention).preposition.empty();
      const std::vector<size_t> from_subject = draft_.pattern.Distances(place.subject);
      const std::vector<size_t> from_object = draft_.pattern.Distances(place.object);
      for (const size_t other : {mention - 1, mention + 1}) {
        if (other >= mentions_.size()) continue;
        const auto [a, b] = PlaceOf(other);
        const bool at_subject = from_subject[a] + from_subject[b] < from_object[a] + from_object[b];
        if (at_subject != ((other < mention) != turned)) fit *= 0.85;
      }
    }
    return fit;
  }

  // "tom hanks movies" are not the one movie of that name.
  double PluralFit() const {
    for (size_t many = 0; many < mentions_.size(); ++many) {
      if (!Is(many, Mention::Type::kClass) || !mentions_[many]->plural) continue;
      for (size_t one = 0; one < mentions_.size(); ++one) {
        if (Is(one, Mention::Type::kValue) && PlaceOf(one).subject == PlaceOf(many).subject &&
            PropertyOf(one).is_full_name() && mentions_[one]->condition.subjects < 3) {
          return 0.04;
        }
      }
    }
    return 1;
  }

  // An end of a property of which nothing is said only has to exist, which is seldom meant. If it
  // is a number or a date of the result, as in "presidents by height", it gives the order.
  double SettleLooseEnds(Pattern& pattern) const {
    double fit = 1;
    for (size_t mention = 0; mention < mentions_.size(); ++mention) {
      if (!Is(mention, Mention::Type::kProperty)) continue;
      const Draft::Place place = PlaceOf(mention);
      for (const auto& [end, other] :
           {std::pair(place.subject, place.object), std::pair(place.object, place.subject)}) {
        if (end == pattern.result || pattern.vertices[end].condition ||
            draft_.pattern.Branches(end).size() > 1) {
          continue;
        }
        const Hop hop{mentions_[mention]->property, end == place.object};
        if (std::ranges::count(pattern.Branches(other), hop, &Pattern::Branch::hop) > 1) {
          fit *= 0.02;  // Another edge says so already.
        } else if (other != pattern.result) {
          fit *= 0.3;
        } else if (end == place.object && PropertyOf(mention).is_ordered && !pattern.order &&
                   pattern.Branches(other).size() > 1) {
          pattern.order = {.property = mentions_[mention]->property};
          std::erase_if(pattern.edges,
                        [&](const auto& edge) { return edge.object == place.object; });
        } else {
          fit *= end == place.subject ? 0.8 : 0.5;
        }
      }
    }
    return fit;
  }

  // A thing is rather described by its own properties than by those that point at it, and best by
  // one whose preposition the question has. Going back the same way is seldom meant.
  double ImpliedFit(size_t vertex, std::optional<size_t> parent) const {
    double fit = 1;
    for (const Pattern::Branch& branch : draft_.pattern.Branches(vertex, parent)) {
      fit *= ImpliedFit(branch.target, vertex);
      for (const Pattern::Branch& next : draft_.pattern.Branches(branch.target, vertex)) {
        if (next.hop == branch.hop.Reversed() && (branch.implied || next.implied)) fit *= 0.2;
      }
      if (!branch.implied) continue;
      const std::string& preposition = summary_.properties[branch.hop.property].preposition;
      if (!branch.hop.forward) fit *= 0.85;
      if (std::ranges::find(words_, preposition, &Word::text) == words_.end()) fit *= 0.92;
    }
    return fit;
  }

  const Summary& summary_;
  const std::span<const Word> words_;
  const Draft& draft_;
  const std::vector<const Mention*>& mentions_;
};

}  // namespace

std::vector<ScoredPattern> ChooseResults(const Summary& summary, std::span<const Word> words,
                                         const Draft& draft) {
  return ResultChooser(summary, words, draft).Run();
}

}  // namespace hopgraph::ask
