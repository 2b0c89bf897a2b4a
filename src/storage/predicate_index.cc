#include "storage/predicate_index.h"

namespace hopgraph::storage {

Entries DeriveIndexEntries(const WriteSet& writes, Position position) {
  Entries entries;
  for (const auto& [predicate, tablet] : writes.tablets) {
    if (predicate < kFirstNodeId) continue;
    const Column& nodes = position == Position::kSubject  ? tablet.inserted.subjects
                          : position == Position::kObject ? tablet.inserted.objects
                                                          : tablet.inserted.graphs;
    Term previous;
    for (size_t row = 0; row < nodes.size(); ++row) {
      if (nodes.kind(row) != Kind::kNode) continue;
      const Term bucket = Term::Node(IndexBucket(nodes[row].payload, position));
      if (bucket != previous) entries.Append({bucket, Term::Node(predicate), {}});
      previous = bucket;
    }
  }
  return SortDistinct(std::move(entries));
}

}  // namespace hopgraph::storage
