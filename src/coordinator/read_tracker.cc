#include "coordinator/read_tracker.h"

#include <algorithm>

#include "base/unique.h"

namespace hopgraph {
namespace {

// More keys than this are checked by whole predicates, which keeps a commit's message small.
constexpr size_t kMostKeys = 4096;

}  // namespace

void ReadTracker::Add(Term predicate, Term subject) {
  everything_ |= !predicate.bound() && !subject.bound();
  if (everything_) return;
  keys_.AppendCopy(predicate);
  keys_.AppendCopy(subject);
}

void ReadTracker::Add(const Relation& relation) {
  ForEachRead(relation, [this](const PatternRead& read) { Add(read.predicate, read.subject); });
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
    const bool keyed = by_key && subject.kind == Kind::kNode;
    if (keyed && !predicate.bound()) {
      reads.subjects.emplace_back(ReadSet::kAnyPredicate, subject.payload);
    } else if (predicate.kind != Kind::kNode) {
      return ReadSet{.everything = true};
    } else if (keyed) {
      reads.subjects.emplace_back(predicate.payload, subject.payload);
    } else {
      reads.predicates.push_back(predicate.payload);
    }
  }
  SortUnique(reads.predicates);
  SortUnique(reads.subjects);
  return reads;
}

}  // namespace hopgraph
