#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "base/bytes.h"
#include "base/status.h"
#include "term/column.h"

namespace hopgraph {

// Statements, as four columns of one size. An unbound graph is the default graph. Nodes are kName
// terms at the edges of the system (parsers, writers, clients) and kNode terms inside it.
struct Quads {
  Column subjects;
  Column predicates;
  Column objects;
  Column graphs;

  size_t size() const { return subjects.size(); }
  bool empty() const { return subjects.empty(); }
  size_t bytes() const {
    return subjects.bytes() + predicates.bytes() + objects.bytes() + graphs.bytes();
  }
  // Copies the text of the terms.
  void Append(Term subject, Term predicate, Term object, Term graph = {}) {
    subjects.AppendCopy(subject);
    predicates.AppendCopy(predicate);
    objects.AppendCopy(object);
    graphs.AppendCopy(graph);
  }
};

inline std::array<Column*, 4> ColumnsOf(Quads& quads) {
  return {&quads.subjects, &quads.predicates, &quads.objects, &quads.graphs};
}
inline std::array<const Column*, 4> ColumnsOf(const Quads& quads) {
  return {&quads.subjects, &quads.predicates, &quads.objects, &quads.graphs};
}

void EncodeQuads(const Quads& quads, std::string& out);
// Fails with DataLoss on bytes that EncodeQuads did not write.
StatusOr<Quads> DecodeQuads(ByteReader& in);

}  // namespace hopgraph
