#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <memory>
#include <utility>

#include "storage/list_reader.h"

namespace hopgraph {

// One thread's readers, kept from batch to batch for the blocks that they have at hand.
class ListReaders {
 public:
  explicit ListReaders(const StoreView& view) : view_(view) {}

  // The reader lasts until the next Trim.
  StatusOr<ListReader*> Get(NodeId predicate, Family family);
  // Bounds the memory of a step that meets very many predicates.
  void Trim();

 private:
  const StoreView& view_;
  absl::flat_hash_map<std::pair<NodeId, Family>, std::unique_ptr<ListReader>> readers_;
};

// Visits the rest of a list that spans blocks. Each piece is the first list of its block.
Status ForEachFurtherPiece(
    ListReader& reader, const ListRef& list,
    absl::FunctionRef<Status(const std::shared_ptr<const ListBatch>& block)> visit);

// The first row in [begin, end) of a sorted column that is not below, or is above, `term`.
uint32_t LowerBound(const Column& column, uint32_t begin, uint32_t end, Term term);
uint32_t UpperBound(const Column& column, uint32_t begin, uint32_t end, Term term);

}  // namespace hopgraph
