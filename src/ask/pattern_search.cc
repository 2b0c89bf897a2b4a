#include "ask/pattern_search.h"

namespace hopgraph::ask {
namespace {

constexpr size_t kMostDrafts = 5000;
constexpr size_t kMostEffortOnWords = 1500;
constexpr size_t kEffortOfQuery = 25;
constexpr size_t kLongestQueue = 50'000;

// Classes and properties make the frame, and values then find their place in it.
std::optional<size_t> NextMention(const Draft& draft) {
  for (const bool of_values : {false, true}) {
    for (size_t mention = 0; mention < draft.places.size(); ++mention) {
      const bool is_value = draft.phrasing->mentions[mention]->type == Mention::Type::kValue;
      if (is_value == of_values && !draft.places[mention]) return mention;
    }
  }
  return std::nullopt;
}

// A phrase most likely belongs to the one that it touches, or else to the nearest on either side.
double Nearness(const Draft& draft, size_t mention, size_t vertex) {
  const std::vector<const Mention*>& mentions = draft.phrasing->mentions;
  double nearness = 0.47;
  for (const size_t step : {size_t{1}, ~size_t{0}}) {
    size_t other = mention + step;
    while (other < mentions.size() && !draft.places[other]) other += step;
    if (other >= mentions.size()) continue;
    const Draft::Place place = draft.places[other].value_or(Draft::Place{});
    if (place.subject != vertex && place.object != vertex) continue;
    const bool touches = mentions[other]->end == mentions[mention]->begin ||
                         mentions[other]->begin == mentions[mention]->end;
    nearness = std::max(nearness, touches ? 1 : 0.9);
  }
  return nearness;
}

// Whether `vertex` already has this class, or some value for this property.
bool Repeats(const Pattern& pattern, size_t vertex, const Mention& mention) {
  return std::ranges::any_of(pattern.edges, [&](const Pattern::Edge& edge) {
    const std::optional<Condition>& condition = pattern.vertices[edge.object].condition;
    return edge.subject == vertex && edge.property == mention.property && condition &&
           (mention.type == Mention::Type::kValue || condition->value == mention.condition.value);
  });
}

}  // namespace

PatternSearch::PatternSearch(const Summary& summary, std::span<const Word> words,
                             std::span<const Phrasing> phrasings)
    : summary_(summary), words_(words), routes_(summary) {
  for (const Phrasing& phrasing : phrasings) {
    Draft draft{.phrasing = &phrasing};
    draft.places.resize(phrasing.mentions.size());
    Advance(std::move(draft), phrasing.score);
  }
}

std::optional<PatternSearch::Found> PatternSearch::Next(double least) {
  while (!queue_.empty() && queue_.begin()->first >= least) {
    auto best = queue_.extract(queue_.begin());
    if (auto* found = std::get_if<Found>(&best.mapped())) {
      if (effort_[found->phrasing->used_words] > 2 * kMostEffortOnWords) continue;
      return std::move(*found);
    }
    const Joint& joint = std::get<Joint>(best.mapped());
    size_t& effort = effort_[joint.draft->phrasing->used_words];
    if (effort > kMostEffortOnWords || ++drafts_ > kMostDrafts) continue;
    ++effort;
    Draft draft = Apply(joint);
    if (Narrow(summary_, draft.pattern)) Advance(std::move(draft), best.key());
  }
  return std::nullopt;
}

void PatternSearch::NoteEmpty(const Found& found) {
  effort_[found.phrasing->used_words] += kEffortOfQuery;
}

void PatternSearch::Advance(Draft draft, double score) {
  if (const std::optional<size_t> mention = NextMention(draft)) {
    return OfferJoints(std::make_shared<const Draft>(std::move(draft)), *mention, score);
  }
  for (ScoredPattern& choice : ChooseResults(summary_, words_, draft)) {
    const double whole = choice.score *= score;
    queue_.emplace(whole, Found{std::move(choice), draft.phrasing});
  }
}

void PatternSearch::OfferJoints(const std::shared_ptr<const Draft>& draft, size_t number,
                                double score) {
  const Mention& mention = *draft->phrasing->mentions[number];
  const Pattern& pattern = draft->pattern;
  if (pattern.vertices.empty()) queue_.emplace(score, Joint{draft, number});
  for (const Pattern::Edge& edge : pattern.edges) {
    if (mention.type == Mention::Type::kValue && edge.property == mention.property &&
        Holds(pattern.vertices[edge.object].shapes, kLiteralShape)) {
      queue_.emplace(
          score * Nearness(*draft, number, edge.object),
          Joint{.draft = draft, .mention = number, .vertex = edge.object, .fills = true});
    }
  }
  for (size_t vertex = 0; vertex < pattern.vertices.size(); ++vertex) {
    const Shapes& shapes = pattern.vertices[vertex].shapes;
    if (!HoldsNodes(shapes)) continue;
    const double near = score * Nearness(*draft, number, vertex);
    for (const bool at_object : {false, true}) {
      if (at_object && mention.type != Mention::Type::kProperty) continue;
      for (const Route& route : routes_.Between(shapes, ShapesOf(mention, at_object))) {
        if (route.hops.empty() && Repeats(pattern, vertex, mention)) continue;
        queue_.emplace(near * route.score, Joint{draft, number, vertex, &route, at_object});
      }
    }
  }
  while (queue_.size() > kLongestQueue) queue_.erase(std::prev(queue_.end()));
}

Shapes PatternSearch::ShapesOf(const Mention& mention, bool at_object) const {
  if (at_object) return summary_.properties[mention.property].object_shapes;
  if (mention.type != Mention::Type::kCategory) return mention.shapes;
  return summary_.Follow(mention.shapes, {mention.via, false}).shapes;
}

Draft PatternSearch::Apply(const Joint& joint) const {
  Draft draft = *joint.draft;
  Pattern& pattern = draft.pattern;
  const Mention& mention = *draft.phrasing->mentions[joint.mention];
  if (joint.fills) {
    const size_t subject = pattern.Branches(joint.vertex)[0].target;
    pattern.vertices[joint.vertex] = {.condition = mention.condition};
    pattern.vertices[subject].shapes =
        CommonNodes(pattern.vertices[subject].shapes, mention.shapes);
    draft.places[joint.mention] = {subject, subject};
    return draft;
  }

  const Shapes shapes = ShapesOf(mention, joint.at_object);
  size_t own = joint.vertex;
  if (joint.route == nullptr) {
    own = pattern.AddVertex(shapes);
  } else {
    Shapes& start = pattern.vertices[own].shapes;
    start = CommonNodes(start, joint.route->hops.empty() ? shapes : start);
    for (const Hop& hop : joint.route->hops) {
      const bool is_last = &hop == &joint.route->hops.back();
      const size_t next =
          pattern.AddVertex(is_last ? CommonNodes(shapes, shapes) : joint.route->middle);
      pattern.AddEdge(std::exchange(own, next), hop, next, /*implied=*/true);
    }
  }

  draft.places[joint.mention] = {own, own};
  if (mention.type == Mention::Type::kProperty) {
    const size_t other = pattern.AddVertex(ShapesOf(mention, !joint.at_object));
    pattern.AddEdge(own, {mention.property, !joint.at_object}, other);
    draft.places[joint.mention] = {joint.at_object ? other : own, joint.at_object ? own : other};
    return draft;
  }
  if (mention.type == Mention::Type::kCategory) {
    const size_t category = pattern.AddVertex(mention.shapes);
    draft.places[joint.mention] = {own, category};
    pattern.AddEdge(std::exchange(own, category), {mention.via}, category);
  }
  pattern.AddCondition(own, {mention.property}, mention.condition);
  return draft;
}

}  // namespace hopgraph::ask
