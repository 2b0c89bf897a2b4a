// Small write sets, and reading them back.
#pragma once

#include <string>
#include <vector>

#include "catalog/write_set.h"
#include "status_matchers.h"
#include "storage/list_reader.h"

namespace hopgraph {

struct Edge {
  NodeId subject;
  NodeId predicate;
  NodeId object;
};

inline WriteSet Insert(const std::vector<Edge>& edges) {
  Quads quads;
  for (const Edge& edge : edges) {
    quads.Append(Term::Node(edge.subject), Term::Node(edge.predicate), Term::Node(edge.object));
  }
  return WriteSet::Of({}, quads);
}

// The names "n`first`" and onwards.
inline Column NumberedNames(size_t first, size_t count) {
  Column names;
  for (size_t i = first; i < first + count; ++i) {
    names.Append(names.arena().Make(Kind::kName, fmt::format("http://example.org/n{}", i)));
  }
  return names;
}

inline size_t CountEdges(const StoreView& view, NodeId predicate) {
  const auto reader = Unwrap(view.Read(predicate, Family::kForward));
  size_t count = 0;
  for (size_t i = 0; i < reader->block_count(); ++i) {
    count += Unwrap(reader->BlockAt(i))->targets.size();
  }
  return count;
}

}  // namespace hopgraph
