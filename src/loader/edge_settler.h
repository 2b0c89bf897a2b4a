// Decides among the statements of a Dgraph load that compete for one place: the last one counts.
#pragma once

#include <cstdint>
#include <vector>

#include "base/status.h"
#include "catalog/schema.h"
#include "postings/entries.h"

namespace hopgraph::loader {

// What a statement of Dgraph's files carries through a load in place of a graph: its number in the
// order of the input, and its packed facets if it has any.
Term MarkOf(uint64_t order, Term facets, TextArena& arena);
constexpr bool IsGraph(Term graph_or_mark) {
  return graph_or_mark.kind == Kind::kName || graph_or_mark.kind == Kind::kNode;
}

class EdgeSettler {
 public:
  struct Settled {
    Entries edges;
    Entries facets;
  };

  // `schema` is null for an open predicate.
  explicit EdgeSettler(const PredicateSchema* schema)
      : single_(schema != nullptr && !schema->list ? schema : nullptr) {}

  // Takes the next ascending (subject, object, mark) entries, and returns what is now certain. The
  // result lasts as long as `marked` does, and until the next call.
  Settled Add(const Entries& marked);
  Settled Finish();

 private:
  // The latest so far for one language of the place at hand.
  struct Leader {
    Entry entry;
    Term language;
  };

  void Release(Settled& settled);

  const PredicateSchema* const single_;  // Null if a subject may have many objects.
  std::vector<Leader> leaders_;
  TextArena carried_;  // The text of the leaders that outlive their chunk.
  TextArena working_;
};

}  // namespace hopgraph::loader
