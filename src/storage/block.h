#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/status.h"
#include "postings/list_batch.h"

namespace hopgraph::storage {

struct RowRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  bool empty() const { return begin == end; }
};

// Finds the list of a node key in constant time. Where the keys are dense, one table entry per id
// gives the list's rows directly; otherwise the table is a radix hint into the keys.
class NodeTable {
 public:
  // `lists` must outlive the table.
  explicit NodeTable(const ListBatch& lists);

  size_t bytes() const { return own_table_.capacity() * sizeof(uint32_t); }
  bool direct() const { return keys_ == nullptr; }

  [[gnu::always_inline]] RowRange Find(NodeId node) const {
    const uint64_t distance = node - first_;
    if (distance > span_) return {};
    if (direct()) return {table_[distance], table_[distance + 1]};
    const uint32_t* hint = &table_[distance >> shift_];
    size_t list = hint[0];
    if (hint[1] - hint[0] > 2) [[unlikely]] {
      list = std::lower_bound(keys_ + list, keys_ + hint[1], node) - keys_;
    } else {
      list += static_cast<size_t>(keys_[list] < node);
    }
    return {offsets_[list], offsets_[list + static_cast<size_t>(keys_[list] == node)]};
  }

  // The two steps that bring what Find reads into the cache. Unless they are inlined early, GCC
  // takes them for having no effect and drops the calls.
  [[gnu::always_inline]] void PrefetchTable(NodeId node) const {
    __builtin_prefetch(&table_[std::min(node - first_, span_) >> shift_]);
  }
  [[gnu::always_inline]] void PrefetchKeys(NodeId node) const {
    if (direct()) return;
    const uint32_t list = table_[std::min(node - first_, span_) >> shift_];
    __builtin_prefetch(&keys_[list]);
    __builtin_prefetch(&offsets_[list]);
  }

 private:
  NodeId first_ = 0;
  uint64_t span_ = 0;  // From the first node key to the last.
  const uint32_t* table_ = nullptr;
  const NodeId* keys_ = nullptr;
  const uint32_t* offsets_ = nullptr;
  int shift_ = 0;
  Buffer<uint32_t> own_table_;
};

// Decoded lists with the means to search them. Immutable.
class Block : public ListBatch {
 public:
  explicit Block(ListBatch lists) : ListBatch(std::move(lists)), nodes_(*this) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  static const std::shared_ptr<const Block>& Empty();

  const NodeTable& nodes() const { return nodes_; }
  // Leaves out borrowed text.
  size_t bytes() const;

  RowRange Find(Term key) const {
    return key.kind == Kind::kNode ? nodes_.Find(key.payload) : Search(key);
  }
  // The part of a list whose targets are nodes, which sort first.
  std::span<const NodeId> NodeTargets(RowRange list) const;
  // The part of a list that has this target.
  RowRange Narrow(RowRange list, Term target) const;
  bool Holds(RowRange list, Term target) const;

 private:
  RowRange Search(Term key) const;

  NodeTable nodes_;
};

void EncodeBlock(const ListBatch& lists, std::string& out);
// Merges in the first `additions` of the encoded Entries that follow the block.
StatusOr<std::shared_ptr<const Block>> DecodeBlock(std::string_view bytes, size_t additions);

}  // namespace hopgraph::storage
