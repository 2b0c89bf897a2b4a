#include "storage/write_resolver.h"

#include <algorithm>

#include "index/edge_time.h"
#include "index/tokenizer.h"
#include "storage/lookup.h"

namespace hopgraph::storage {
namespace {

// Of the first `count` rows.
Entries TokensOf(Tokenizer tokenizer, const Column& subjects, const Column& values, size_t count) {
  Entries entries;
  for (size_t row = 0; row < count; ++row) {
    AppendTokenEntries(tokenizer, subjects[row], values[row], entries);
  }
  return SortDistinct(std::move(entries));
}

Entries TokensOf(Tokenizer tokenizer, const Statements& statements) {
  return TokensOf(tokenizer, statements.subjects, statements.objects,
                  statements.DefaultGraphSize());
}

void AppendTimeEntry(const Entry& edge, Term facets, Entries& entries) {
  if (edge.target.kind != Kind::kNode) return;
  entries.Append({edge.key, TimeRank(TimeOfEdge(facets)), edge.target});
}

}  // namespace

StatusOr<Entries> TimeEntriesOf(const Entries& edges, const FamilyState& facets) {
  HG_ASSIGN_OR_RETURN(const Entries stored, LookUpEntries(facets, edges));
  Entries entries;
  for (size_t row = 0, next = 0; row < edges.size(); ++row) {
    const Entry edge = edges[row];
    const bool has = next < stored.size() && stored.keys[next] == edge.key &&
                     stored.targets[next] == edge.target;
    AppendTimeEntry(edge, has ? stored.extras[next++] : Term(), entries);
  }
  return entries;
}

void AppendTokenEntries(Tokenizer tokenizer, Term subject, Term value, Entries& entries) {
  if (!value.is_literal()) return;
  AppendTokens(tokenizer, value, entries.keys);
  const size_t count = entries.keys.size() - entries.targets.size();
  std::fill_n(entries.targets.Extend(subject.kind, count), count, subject.payload);
}

StatusOr<Change> WriteResolver::ChangeOf(Family family) {
  const Statements* erased = &writes_.erased;
  if (!HoldsNamedGraphs(family)) {
    HG_ASSIGN_OR_RETURN(erased, Erased());
  }
  if (family == Family::kFacets) return FacetChange(*erased);
  if (family == Family::kByTime) return TimeChange(*erased);
  if (IsTokenFamily(family)) return TokenChange(*erased, TokenizerOf(family));
  return Change{DeriveEntries(*erased, family), DeriveEntries(writes_.inserted, family)};
}

StatusOr<Entries> WriteResolver::ValuesOf(const Column& subjects) {
  HG_ASSIGN_OR_RETURN(const FamilyState values, before_(Family::kForward));
  if (values.empty()) return Entries();
  Entries probes;
  for (size_t row = 0; row < subjects.size(); ++row) {
    if (row == 0 || subjects[row] != subjects[row - 1]) probes.Append({subjects[row], {}, {}});
  }
  return LookUpEntries(values, probes);
}

StatusOr<const Statements*> WriteResolver::Erased() {
  if (writes_.cleared.size() == 0) return &writes_.erased;
  if (erased_) return &*erased_;
  HG_ASSIGN_OR_RETURN(const Entries values, ValuesOf(writes_.cleared.subjects));
  Entries rows;  // Laid out as statements: graph, subject, object.
  for (size_t row = 0; row < values.size(); ++row) {
    const Entry value = values[row];
    if (writes_.cleared.Covers(value.key, value.target)) rows.Append({{}, value.key, value.target});
  }
  rows.extras.RetainOwnersOf(values.targets);
  if (const Statements& named = writes_.erased; named.size() > 0) {
    rows = Patch(std::move(rows), {}, {named.graphs, named.subjects, named.objects});
  }
  erased_ = {std::move(rows.keys), std::move(rows.targets), std::move(rows.extras)};
  return &*erased_;
}

StatusOr<Change> WriteResolver::FacetChange(const Statements& erased) {
  Change change;
  const Column& facets = writes_.facets;
  if (facets.empty() && erased.size() == 0) return change;
  const Statements& inserted = writes_.inserted;
  for (size_t row = 0; row < facets.size(); ++row) {
    if (!facets[row].bound() || facets[row].text().value().empty()) continue;
    change.inserted.AppendCopy({inserted.subjects[row], inserted.objects[row], facets[row]});
  }
  HG_ASSIGN_OR_RETURN(const FamilyState stored, before_(Family::kFacets));
  if (stored.empty()) return change;
  Entries replaced;
  for (size_t row = 0; row < facets.size(); ++row) {
    if (facets[row].bound()) replaced.Append({inserted.subjects[row], inserted.objects[row], {}});
  }
  const Entries edges = Patch(DeriveEntries(erased, Family::kForward), {}, replaced);
  HG_ASSIGN_OR_RETURN(change.erased, LookUpEntries(stored, edges));
  return change;
}

StatusOr<Change> WriteResolver::TimeChange(const Statements& erased) {
  const Entries gone = DeriveEntries(erased, Family::kForward);
  const Statements& inserted = writes_.inserted;
  Entries replaced;  // The edges whose old facets go.
  Entries kept;
  Entries added;
  for (size_t row = 0, end = inserted.DefaultGraphSize(), next = 0; row < end; ++row) {
    const Entry edge{inserted.subjects[row], inserted.objects[row], {}};
    const Term facets = writes_.facets.empty() ? Term() : writes_.facets[row];
    next = gone.LowerBound(edge, next);
    if (facets.bound() || (next < gone.size() && gone[next] == edge)) {
      replaced.Append(edge);
      AppendTimeEntry(edge, facets, added);
    } else {
      kept.Append(edge);
    }
  }
  HG_ASSIGN_OR_RETURN(const FamilyState stored, before_(Family::kFacets));
  HG_ASSIGN_OR_RETURN(const Entries unchanged, TimeEntriesOf(kept, stored));
  added.AppendCopies(unchanged);
  // An edge without facets may have been there at time 0. Erasing what is absent does no harm.
  HG_ASSIGN_OR_RETURN(Entries old, TimeEntriesOf(Patch(gone, {}, replaced), stored));
  Change change{SortDistinct(std::move(old)), SortDistinct(std::move(added))};
  change.erased = Patch(std::move(change.erased), change.inserted, {});
  return change;
}

StatusOr<Change> WriteResolver::TokenChange(const Statements& erased, Tokenizer tokenizer) {
  Change change{TokensOf(tokenizer, erased), TokensOf(tokenizer, writes_.inserted)};
  change.erased = Patch(std::move(change.erased), change.inserted, {});
  if (change.erased.empty()) return change;
  // A subject keeps a token for as long as any of its values has it.
  const Entries gone = DeriveEntries(erased, Family::kForward);
  HG_ASSIGN_OR_RETURN(Entries values, ValuesOf(gone.keys));
  const Entries kept = Patch(std::move(values), gone, {});
  change.erased = Patch(std::move(change.erased),
                        TokensOf(tokenizer, kept.keys, kept.targets, kept.size()), {});
  return change;
}

}  // namespace hopgraph::storage
