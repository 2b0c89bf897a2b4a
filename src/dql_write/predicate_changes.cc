#include "dql_write/predicate_changes.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "catalog/write_rules.h"

namespace hopgraph::dql {
namespace {

// A subject and a language.
using ValuePlace = std::pair<NodeId, Term>;

struct ValuePlaceHash {
  size_t operator()(const ValuePlace& place) const {
    return MixBits(place.first) ^ Hash(place.second);
  }
};

bool IsPassword(Term value) {
  return value.kind == Kind::kTyped && value.text().annotation() == datatype::kPassword;
}

}  // namespace

StatusOr<Term> PredicateChanges::Stored(Term object, Column& column) const {
  if (schema_ == nullptr) {
    // Only its predicate's type keeps a hash out of answers.
    if (IsPassword(object)) return InvalidArgument("a password needs a predicate of that type");
    return HasText(object.kind) ? column.arena().Copy(object) : object;
  }
  TextArena& arena = column.arena();
  HG_ASSIGN_OR_RETURN(const Term stored, ConformValue(*schema_, object, arena));
  return HasText(stored.kind) && stored.payload == object.payload ? arena.Copy(stored) : stored;
}

void PredicateChanges::Clear(Term subject, Term language) {
  changes_.cleared.subjects.Append(subject);
  Column& languages = changes_.cleared.languages;
  if (language.bound()) {
    const std::string tag = Lowercase(language.text().value());
    language = languages.arena().Make(Kind::kString, tag);
  }
  languages.Append(language);
}

Status PredicateChanges::Erase(Term subject, Term object) {
  HG_ASSIGN_OR_RETURN(const Term stored, Stored(object, changes_.erased_objects));
  changes_.erased_subjects.Append(subject);
  changes_.erased_objects.Append(stored);
  return OkStatus();
}

Status PredicateChanges::Set(Term subject, Term object, Term facets) {
  HG_ASSIGN_OR_RETURN(const Term stored, Stored(object, changes_.objects));
  changes_.subjects.Append(subject);
  changes_.objects.Append(stored);
  if (HoldsOne()) replaced_.Append(ReplacedLanguage(*schema_, stored, replaced_.arena()));
  // Clearing the place has removed the old facets already.
  if (facets.bound() || HoldsOne()) {
    changes_.facets.AppendCopy(facets);
    return OkStatus();
  }
  if (!no_facets_.bound()) no_facets_ = changes_.facets.arena().Make(Kind::kString, "");
  changes_.facets.Append(no_facets_);
  return OkStatus();
}

void PredicateChanges::DropReplacedValues() {
  const std::span<const uint64_t> subjects = changes_.subjects.payloads();
  if (std::ranges::adjacent_find(subjects, std::greater_equal()) == subjects.end()) return;
  absl::flat_hash_set<ValuePlace, ValuePlaceHash> taken(subjects.size());
  Selection kept;
  for (size_t row = subjects.size(); row-- > 0;) {
    if (taken.emplace(subjects[row], replaced_[row]).second) kept.push_back(row);
  }
  if (kept.size() == subjects.size()) return;
  std::reverse(kept.begin(), kept.end());
  for (Column* column : {&changes_.subjects, &changes_.objects, &changes_.facets, &replaced_}) {
    *column = column->Gather(kept);
  }
}

TabletWrites PredicateChanges::Finish() && {
  if (HoldsOne()) {
    DropReplacedValues();
    changes_.cleared.subjects.AppendRange(changes_.subjects, 0, replaced_.size());
    changes_.cleared.languages.AppendRange(replaced_, 0, replaced_.size());
    changes_.cleared.languages.RetainOwnersOf(replaced_);
  }
  return std::move(changes_).Sorted();
}

}  // namespace hopgraph::dql
