// How queries read posting lists. Deltas and a transaction's own writes are already merged in: a
// reader shows plain sorted blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/status.h"
#include "catalog/family.h"
#include "index/token_query.h"
#include "postings/entries.h"
#include "postings/list_batch.h"

namespace hopgraph {

// Where the list of one key is.
struct ListRef {
  const ListBatch* block;  // Holds the list's first entries, [begin, end); never none.
  uint32_t begin;
  uint32_t end;
  uint32_t row;  // The key's row in the column that was looked up.
  // 0 if those are all. Otherwise the list may go on in blocks [next_block, next_block +
  // more_blocks), as the first list of each that is not empty and starts with the same key.
  uint32_t more_blocks;
  uint32_t next_block;
};

struct BlockRange {
  size_t begin = 0;
  size_t end = 0;
};

// One family of one tablet at one snapshot. Blocks are numbered in key order; one may be empty.
// Not thread-safe, but the readers that one StoreView makes of a family number blocks alike.
//
// The keys of the reverse families are IndexKey(object). Find and Contains apply that themselves.
class ListReader {
 public:
  virtual ~ListReader() = default;

  virtual size_t block_count() const = 0;
  // The blocks that may hold keys in [low, high], in storage order.
  virtual BlockRange BlocksBetween(Term low, Term high) const = 0;
  virtual StatusOr<std::shared_ptr<const ListBatch>> BlockAt(size_t index) = 0;

  // Replaces `lists` with those of the keys that have one, in row order. Keys may come in any order
  // and repeat. The result keeps the blocks alive, and can serve as the owner of their text.
  virtual StatusOr<Column::Owner> Find(const Column& keys, Buffer<ListRef>& lists) = 0;

  // Like Find, but for row i only the entries whose target is targets[i], and reading only the
  // blocks that could have those. A row has one ListRef for each such block, with no `more_blocks`.
  virtual StatusOr<Column::Owner> FindPairs(const Column& keys, const Column& targets,
                                            Buffer<ListRef>& entries) = 0;

  // Replaces `rows` with the ascending rows i for which the list of keys[i] holds targets[i]. Reads
  // only the blocks that could. For the families without extras.
  virtual Status Contains(const Column& keys, const Column& targets, Selection& rows) = 0;

  // Appends to `out` those of `nodes`, strictly ascending, that the list of `key` holds, skipping
  // blocks by their bounds. For the families without extras.
  virtual Status Intersect(Term key, std::span<const NodeId> nodes, Buffer<NodeId>& out) = 0;

  // These two are for Family::kByTime, whose blocks can be counted unread, and take about as long
  // for a list of any length. The first counts the entries of the list of `bound.key` that are
  // below `bound`. The second appends those of up to `count` entries, from the position `first` on.
  virtual StatusOr<uint64_t> CountBelow(const Entry& bound) = 0;
  virtual Status AppendExtras(Term key, uint64_t first, uint64_t count, Column& extras) = 0;
};

// The position of a statement in which a term stands. The numbers are stored on disk.
enum class Position : uint8_t { kSubject, kObject, kGraph };

// The tablets of one storage process, in one namespace, at one snapshot. Thread-safe.
class StoreView {
 public:
  virtual ~StoreView() = default;

  // A predicate that is not here reads as empty. Fails with FailedPrecondition if the snapshot is
  // older than the horizon. A token family may be read only once ReadIndex has given it.
  virtual StatusOr<std::unique_ptr<ListReader>> Read(NodeId predicate, Family family) const = 0;
  // The token family, with pending writes laid over it like any other, or null unless it is
  // complete at this snapshot; the caller then scans the values. A token's list holds exactly the
  // subjects that have a default-graph value with that token. Once this view has given an index, it
  // always does.
  virtual StatusOr<std::unique_ptr<ListReader>> ReadIndex(NodeId predicate,
                                                          Tokenizer tokenizer) const = 0;
  // Ascending subjects among whose default-graph values are about the nearest vectors at this
  // snapshot; the caller measures them. Nothing if the tablet's graph cannot answer, as before the
  // end of its building, which the first call starts. The caller then scans the values.
  virtual std::optional<Buffer<NodeId>> FindNearest(NodeId predicate,
                                                    const NearestQuery& query) const = 0;

  // Ascending, and a superset of the predicates that have statements here. Never a system one.
  virtual StatusOr<std::vector<NodeId>> Predicates() const = 0;
  // The same, for statements in any graph that have `node` at `position`.
  virtual StatusOr<std::vector<NodeId>> PredicatesOf(NodeId node, Position position) const = 0;
};

}  // namespace hopgraph
