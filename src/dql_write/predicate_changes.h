#pragma once

#include "base/status.h"
#include "catalog/schema.h"
#include "catalog/write_set.h"

namespace hopgraph::dql {

// What one mutation does to one predicate, under its schema: first all erasures, then all
// insertions. Nodes are kNode terms, and text is copied.
class PredicateChanges {
 public:
  // `schema` is null for an open predicate.
  explicit PredicateChanges(const PredicateSchema* schema) : schema_(schema) {}

  // `language` is a kString, or unbound for all of the subject's objects.
  void Clear(Term subject, Term language);
  Status Erase(Term subject, Term object);
  // `facets`, packed or unbound, replace those that the edge has. Of several values for a place
  // that holds one, the last counts.
  Status Set(Term subject, Term object, Term facets);

  TabletWrites Finish() &&;

 private:
  bool HoldsOne() const { return schema_ != nullptr && !schema_->list; }
  // The object as it is stored, with its text in `column`.
  StatusOr<Term> Stored(Term object, Column& column) const;
  void DropReplacedValues();

  const PredicateSchema* schema_;
  EdgeChanges changes_;
  Column replaced_;  // If HoldsOne, for each insertion the language that it clears.
  Term no_facets_;
};

}  // namespace hopgraph::dql
