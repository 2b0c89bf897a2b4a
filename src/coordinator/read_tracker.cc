#include "coordinator/read_tracker.h"

#include <algorithm>

#include "plan/children.h"

namespace hopgraph {
namespace {

// More keys than this are checked by whole predicates, which keeps a commit's message small.
constexpr size_t kMostKeys = 4096;

// Unbound for a variable.
Term ConstantOf(const Operand& operand) {
  const auto* constant = std::get_if<OwnedTerm>(&operand);
  return constant != nullptr ? constant->get() : Term{};
}

bool MatchesWithoutSteps(const Path& path) {
  switch (path.type) {
    case Path::Type::kZeroOrOne:
    case Path::Type::kZeroOrMore:
      return true;
    case Path::Type::kSequence:
      return std::ranges::all_of(path.parts, MatchesWithoutSteps);
    default:
      return std::ranges::any_of(path.parts, MatchesWithoutSteps);
  }
}

template <class T>
void SortDistinct(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace

void ReadTracker::Add(Term predicate, Term subject) {
  everything_ |= !predicate.bound();
  if (everything_) return;
  keys_.AppendCopy(predicate);
  keys_.AppendCopy(subject);
}

void ReadTracker::Add(const Path& path) {
  if (path.type == Path::Type::kNegatedSet) everything_ = true;
  if (path.type == Path::Type::kLink) Add(path.predicates[0].get(), {});
  for (const Path& part : path.parts) Add(part);
}

void ReadTracker::Add(const Relation& relation) {
  for (const Clause& clause : relation.clauses) {
    if (const auto* triple = std::get_if<TriplePattern>(&clause)) {
      Add(ConstantOf(triple->predicate), ConstantOf(triple->subject));
    } else if (const auto* pattern = std::get_if<PathPattern>(&clause)) {
      // A path of no steps matches every node of the graph, whatever statement brought it there.
      everything_ |= MatchesWithoutSteps(pattern->path);
      Add(pattern->path);
    } else if (const auto* graphs = std::get_if<NamedGraphs>(&clause)) {
      Add(Term::Node(kGraphRegistry), ConstantOf(graphs->graph.name));
    }
    ForEachChild(clause, [&](const Relation& child) { Add(child); });
  }
}

StatusOr<ReadSet> ReadTracker::Resolve(RequestContext& context, Names& names,
                                       NodeId id_limit) const {
  if (everything_ || keys_.empty()) return ReadSet{.everything = everything_};
  HG_ASSIGN_OR_RETURN(const Column keys, names.ToIds(context, keys_, id_limit));
  const bool by_key = keys.size() / 2 <= kMostKeys;
  ReadSet reads;
  for (size_t i = 0; i < keys.size(); i += 2) {
    const Term predicate = keys[i];
    const Term subject = keys[i + 1];
    if (predicate.kind != Kind::kNode) return ReadSet{.everything = true};
    if (by_key && subject.kind == Kind::kNode) {
      reads.subjects.emplace_back(predicate.payload, subject.payload);
    } else {
      reads.predicates.push_back(predicate.payload);
    }
  }
  SortDistinct(reads.predicates);
  SortDistinct(reads.subjects);
  return reads;
}

}  // namespace hopgraph
