#include "exec/list_readers.h"

#include "base/bisect.h"

namespace hopgraph {

StatusOr<ListReader*> ListReaders::Get(NodeId predicate, Family family) {
  std::unique_ptr<ListReader>& reader = readers_[{predicate, family}];
  if (!reader) {
    HG_ASSIGN_OR_RETURN(reader, view_.Read(predicate, family));
  }
  return reader.get();
}

void ListReaders::Trim() {
  constexpr size_t kMaxReaders = 256;
  if (readers_.size() > kMaxReaders) readers_.clear();
}

Status ForEachFurtherPiece(
    ListReader& reader, const ListRef& list,
    absl::FunctionRef<Status(const std::shared_ptr<const ListBatch>& block)> visit) {
  if (list.more_blocks == 0 || list.end != list.block->targets.size()) return OkStatus();
  const Term key = list.block->keys[list.block->keys.size() - 1];
  for (uint32_t i = 0; i < list.more_blocks; ++i) {
    HG_ASSIGN_OR_RETURN(const auto block, reader.BlockAt(list.next_block + i));
    if (!block->keys.empty() && block->keys[0] == key) HG_RETURN_IF_ERROR(visit(block));
  }
  return OkStatus();
}

uint32_t LowerBound(const Column& column, uint32_t begin, uint32_t end, Term term) {
  return PartitionPoint(begin, end, [&](size_t row) { return column[row] < term; });
}

uint32_t UpperBound(const Column& column, uint32_t begin, uint32_t end, Term term) {
  return PartitionPoint(begin, end, [&](size_t row) { return column[row] <= term; });
}

}  // namespace hopgraph
