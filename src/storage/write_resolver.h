#pragma once

#include <absl/functional/function_ref.h>

#include <optional>

#include "base/ids.h"
#include "base/status.h"
#include "catalog/write_set.h"
#include "index/tokenizer.h"
#include "storage/change.h"
#include "storage/family_state.h"

namespace hopgraph::storage {

// Turns the writes to one tablet into the exact entries that each family loses and gains. Clears of
// subjects, facets and tokens depend on what the tablet holds; plain statements read nothing.
class WriteResolver {
 public:
  using Before = absl::FunctionRef<StatusOr<FamilyState>(Family)>;

  // `before` gives the tablet's families as `writes` find them. Both must outlive the resolver.
  WriteResolver(const TabletWrites& writes, Before before) : writes_(writes), before_(before) {}

  // The change owns its text.
  StatusOr<Change> ChangeOf(Family family);

 private:
  // The (subject, object) pairs that `subjects`, which ascend and may repeat, had before.
  StatusOr<Entries> ValuesOf(const Column& subjects);
  // The erased statements, with those that the clears of subjects stand for.
  StatusOr<const Statements*> Erased();
  StatusOr<Change> FacetChange(const Statements& erased);
  StatusOr<Change> TimeChange(const Statements& erased);
  StatusOr<Change> TokenChange(const Statements& erased, Tokenizer tokenizer);

  const TabletWrites& writes_;
  const Before before_;
  std::optional<Statements> erased_;
};

// Appends an entry (token, subject) for each token of `value`. The entries own their text.
void AppendTokenEntries(Tokenizer tokenizer, Term subject, Term value, Entries& entries);

// The entries of Family::kByTime, in no order, for ascending (subject, object) pairs.
StatusOr<Entries> TimeEntriesOf(const Entries& edges, const FamilyState& facets);

}  // namespace hopgraph::storage
