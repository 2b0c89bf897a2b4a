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

// No statement is in both. Either may name statements for which it changes nothing.
struct TabletWrites {
  Statements erased;
  Statements inserted;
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

  bool ClearsDefaultGraphOf(NodeId predicate) const {
    return predicate == kGraphRegistry ? clear_registry : clear_default_graph;
  }
  bool empty() const {
    return tablets.empty() && !clear_default_graph && !clear_named_graphs && !clear_registry;
  }
  size_t bytes() const;
};

// Part of the log's format. Decoding fails with DataLoss on other bytes.
void EncodeWriteSet(const WriteSet& writes, std::string& out);
StatusOr<WriteSet> DecodeWriteSet(ByteReader& in);

}  // namespace hopgraph
