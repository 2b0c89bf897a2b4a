// What a transaction changes, as plain data: the form in which it is logged, applied, and laid over
// a snapshot for the transaction's own reads.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/status.h"
#include "term/column.h"
#include "term/quads.h"

namespace hopgraph {

// Statements of one predicate, distinct and ascending by (graph, subject, object). Nodes are
// kNode terms; the default graph is unbound and so comes first.
struct Statements {
  Column graphs;
  Column subjects;
  Column objects;

  size_t size() const { return subjects.size(); }
  // The number of leading rows that are in the default graph.
  size_t DefaultGraphSize() const;
};

// Erases default-graph statements without knowing their objects, so that a write needs no read.
// Rows are distinct and ascending. A language is unbound for all of the subject's objects, or a
// kString for those with that tag in lower case; "" stands for nodes and literals without one.
struct SubjectClears {
  Column subjects;
  Column languages;

  size_t size() const { return subjects.size(); }
  bool Covers(Term subject, Term object) const;
};

// The members take effect in order. Erasing or clearing a statement also removes its facets.
struct TabletWrites {
  bool clear_default_graph = false;
  SubjectClears cleared;
  // No statement is in both. Either may name statements for which it changes nothing.
  Statements erased;
  Statements inserted;
  // If empty, as SPARQL leaves it, an inserted statement keeps the facets that it has. Otherwise
  // one row for each default-graph row of `inserted`, which is unbound (keep them), the empty
  // kString (remove them) or the packed facets that replace them.
  Column facets;

  bool empty() const {
    return !clear_default_graph && cleared.size() + erased.size() + inserted.size() == 0;
  }
};

// One transaction's changes to one predicate of the default graph, in any order and with repeats.
struct EdgeChanges {
  SubjectClears cleared;
  Column erased_subjects;
  Column erased_objects;
  Column subjects;
  Column objects;
  Column facets;  // As in TabletWrites, with a row for each of `subjects`.

  // Clears, erases, then inserts. Of equal insertions, the last with bound facets gives them.
  TabletWrites Sorted() &&;
};

struct WriteSet {
  // These take effect first. Clearing the default graph spares the tablet kGraphRegistry, which
  // `clear_registry` empties.
  bool clear_default_graph = false;
  bool clear_named_graphs = false;
  bool clear_registry = false;
  std::map<NodeId, TabletWrites> tablets;  // By predicate.

  // Erases, then inserts. Every node must be a kNode. Order and repeats do not matter.
  static WriteSet Of(const Quads& erased, const Quads& inserted);
  // The effect of `steps` in order. For many steps, as each row is copied only log(steps) times.
  static WriteSet Sequence(std::vector<WriteSet> steps);
  // Makes this the effect of itself followed by `later`. Compares only around the rows of `later`,
  // but may copy the arrays of the tablets that both touch.
  void Then(WriteSet later);

  // By a flag of the whole set or of the predicate's tablet.
  bool ClearsDefaultGraphOf(NodeId predicate) const;
  bool empty() const {
    return tablets.empty() && !clear_default_graph && !clear_named_graphs && !clear_registry;
  }
  size_t bytes() const;
};

// Part of the log's format. Decoding fails with DataLoss on other bytes.
void EncodeWriteSet(const WriteSet& writes, std::string& out);
StatusOr<WriteSet> DecodeWriteSet(ByteReader& in);

}  // namespace hopgraph
