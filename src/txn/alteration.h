#pragma once

#include <span>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/schema.h"
#include "catalog/write_set.h"
#include "txn/freezer.h"

namespace hopgraph {

// What a schema change comes to, against the newest catalog.
struct Alteration {
  // Fails with Aborted if a predicate of `change` changed after `schema_epoch`, and with
  // InvalidArgument if the change would uncover passwords.
  static StatusOr<Alteration> Of(const Catalog& catalog, const Freezer& freezer, Namespace space,
                                 const SchemaChange& change, const WriteSet& writes,
                                 uint64_t schema_epoch);

  bool changes_schema() const;

  // Without what is already so, and with the fields that the catalog sets.
  SchemaChange change;
  // The removal of the values of what is dropped, and then the caller's writes.
  WriteSet writes;
  // The predicates whose token indexes change, or that lose their vector index.
  std::vector<NodeId> reindexed;
  bool drops_passwords = false;
};

// The tokenizers of `predicate`, which may be null, that have a family. Ascending.
std::vector<Tokenizer> TokenIndexesOf(const PredicateSchema* predicate);

Status SchemaMoved();

}  // namespace hopgraph
