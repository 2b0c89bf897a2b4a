#pragma once

#include <optional>

#include "base/ids.h"
#include "base/status.h"
#include "catalog/write_set.h"
#include "storage/change.h"
#include "storage/tablets.h"

namespace hopgraph::storage {

// Turns the writes to one tablet into the exact entries that each family loses and gains. Clears of
// subjects, facets and tokens depend on what the tablet holds; plain statements read nothing.
class WriteResolver {
 public:
  // `before` is the snapshot that `writes` follow, which must not change meanwhile. It is empty if
  // they follow a clearing of the default graph.
  WriteResolver(Tablets& tablets, Namespace space, NodeId predicate,
                std::optional<Timestamp> before, const TabletWrites& writes)
      : tablets_(tablets), space_(space), predicate_(predicate), before_(before), writes_(writes) {}

  // The change owns its text.
  StatusOr<Change> ChangeOf(Family family);

 private:
  // Null if the family is empty.
  StatusOr<std::shared_ptr<Directory>> DirectoryOf(Family family);
  // The (subject, object) pairs that `subjects`, which ascend and may repeat, had before.
  StatusOr<Entries> ValuesOf(const Column& subjects);
  // The erased statements, with those that the clears of subjects stand for.
  StatusOr<const Statements*> Erased();
  StatusOr<Change> FacetChange(const Statements& erased);
  StatusOr<Change> TimeChange(const Statements& erased);
  StatusOr<Change> TokenChange(const Statements& erased, Tokenizer tokenizer);

  Tablets& tablets_;
  const Namespace space_;
  const NodeId predicate_;
  const std::optional<Timestamp> before_;
  const TabletWrites& writes_;
  std::optional<Statements> erased_;
};

// Appends an entry (token, subject) for each token of `value`. The entries own their text.
void AppendTokenEntries(Tokenizer tokenizer, Term subject, Term value, Entries& entries);

// The entries of Family::kByTime, in no order, for ascending (subject, object) pairs whose facets
// are those at `cut`. A null `facets` has none.
StatusOr<Entries> TimeEntriesOf(const Entries& edges, Directory* facets, Cut cut);

}  // namespace hopgraph::storage
