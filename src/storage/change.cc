#include "storage/change.h"

#include "base/bytes.h"
#include "storage/index_key.h"
#include "storage/predicate_index.h"

namespace hopgraph::storage {
namespace {

constexpr uint8_t kClears = 1;

Column CopyOf(const Column& column, size_t begin, size_t end) {
  Column copy;
  copy.AppendCopies(column.Slice(begin, end));
  return copy;
}

Column IndexKeysOf(const Column& objects, size_t begin, size_t end) {
  Column keys;
  keys.Reserve(end - begin);
  for (size_t row = begin; row < end; ++row) {
    if (NeedsDigest(objects[row])) {
      keys.Append(IndexKey(objects[row], keys.arena()));
    } else {
      keys.AppendCopy(objects[row]);
    }
  }
  return keys;
}

void Collect(const Entries& from, size_t begin, size_t end, Entries& to) {
  if (begin == end) return;
  to.AppendRange(from, begin, end);
  to.RetainOwnersOf(from);
}

// One change with the effect of all `pieces`.
Change Compose(std::span<const Piece> pieces) {
  // If nothing is erased after something was inserted, as in a load, their order does not matter.
  bool inserting = false;
  const bool commute = std::ranges::none_of(pieces, [&](const Piece& piece) {
    const bool conflict = inserting && piece.erased_begin < piece.erased_end;
    inserting |= piece.inserted_begin < piece.inserted_end;
    return conflict;
  });
  if (commute) {
    Change all;
    for (const Piece& piece : pieces) {
      Collect(piece.change->erased, piece.erased_begin, piece.erased_end, all.erased);
      Collect(piece.change->inserted, piece.inserted_begin, piece.inserted_end, all.inserted);
    }
    return {SortDistinct(std::move(all.erased)), SortDistinct(std::move(all.inserted))};
  }
  Change first = Compose(pieces.first(pieces.size() / 2));
  const Change second = Compose(pieces.subspan(pieces.size() / 2));
  return {Patch(std::move(first.erased), {}, second.erased),
          Patch(std::move(first.inserted), second.erased, second.inserted)};
}

// Sorting leaves the keys' text scattered, with a copy for each row. This keeps one copy for each
// list, in key order, so that merges read memory in sequence. Returns the bytes of the entries.
size_t PackKeys(Entries& entries) {
  const Column& keys = entries.keys;
  // Not Column::bytes, since sorting leaves a column borrowing its text.
  size_t bytes =
      keys.size() * sizeof(uint64_t) + entries.targets.CopiedBytes() + entries.extras.CopiedBytes();
  if (keys.kinds() < KindBit(Kind::kString)) return bytes;
  Column packed;
  packed.Reserve(keys.size());
  for (size_t row = 0; row < keys.size(); ++row) {
    if (row > 0 && keys[row] == keys[row - 1]) {
      packed.Append(packed[row - 1]);
    } else {
      packed.AppendCopy(keys[row]);
      bytes += TextBytes(keys[row]);
    }
  }
  entries.keys = std::move(packed);
  return bytes;
}

}  // namespace

size_t Change::Pack() { return PackKeys(erased) + PackKeys(inserted); }

Entries DeriveEntries(const Statements& statements, Family family) {
  const bool named = HoldsNamedGraphs(family);
  const size_t begin = named ? statements.DefaultGraphSize() : 0;
  const size_t end = named ? statements.size() : statements.DefaultGraphSize();
  if (begin == end) return {};
  Column subjects = CopyOf(statements.subjects, begin, end);
  Column graphs = named ? CopyOf(statements.graphs, begin, end) : Column();
  if (family == Family::kReverse || family == Family::kNamedReverse) {
    return SortDistinct(
        {IndexKeysOf(statements.objects, begin, end), std::move(subjects), std::move(graphs)});
  }
  Column objects = CopyOf(statements.objects, begin, end);
  if (family == Family::kByGraph) {
    return {std::move(graphs), std::move(subjects), std::move(objects)};
  }
  return SortDistinct({std::move(subjects), std::move(objects), std::move(graphs)});
}

bool Clears(const WriteSet& writes, NodeId predicate, Family family) {
  if (predicate == kPredicateIndex) return writes.clear_default_graph && writes.clear_named_graphs;
  return HoldsNamedGraphs(family) ? writes.clear_named_graphs
                                  : writes.ClearsDefaultGraphOf(predicate);
}

Entries ApplyPieces(Entries base, std::span<const Piece> pieces) {
  Change change = Compose(pieces);
  if (base.empty()) return std::move(change.inserted);
  return Patch(std::move(base), change.erased, change.inserted);
}

Delta::Delta(MemoryBudget& budget, uint64_t sequence, Timestamp at, bool clears, Change change)
    : sequence(sequence), at(at), clears(clears), change(std::move(change)), memory(budget) {
  // Twice the header allows for the allocator's overhead and for routing.
  memory.ForceResize(2 * sizeof *this + this->change.Pack());
}

void EncodeDelta(const Delta& delta, std::string& out) {
  out.push_back(static_cast<char>(delta.clears ? kClears : 0));
  PutVarint(out, delta.at);
  EncodeEntries(delta.change.erased, out);
  EncodeEntries(delta.change.inserted, out);
}

StatusOr<DeltaPtr> DecodeDelta(MemoryBudget& budget, uint64_t sequence, std::string_view bytes) {
  ByteReader in(bytes);
  const uint8_t flags = in.Byte();
  if (flags > kClears) return DataLoss("a delta has unknown flags");
  const Timestamp at = in.Varint();
  Change change;
  HG_ASSIGN_OR_RETURN(change.erased, DecodeEntries(in));
  HG_ASSIGN_OR_RETURN(change.inserted, DecodeEntries(in));
  return std::make_shared<const Delta>(budget, sequence, at, flags == kClears, std::move(change));
}

}  // namespace hopgraph::storage
