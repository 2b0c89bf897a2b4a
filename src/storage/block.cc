#include "storage/block.h"

#include <array>
#include <bit>

#include "base/bisect.h"
#include "base/bytes.h"
#include "postings/entries.h"
#include "term/column_codec.h"
#include "term/integer_packing.h"

namespace hopgraph::storage {
namespace {

// The first byte of a block has a bit for each optional column, of which there are none yet.
constexpr uint8_t kNoOptionalColumns = 0;

size_t EndOfNodes(const Column& column, size_t begin, size_t end) {
  if (column.Is(Kind::kNode)) return end;
  return PartitionPoint(begin, end, [&](size_t row) { return column.kind(row) == Kind::kNode; });
}

// The row of `term` in the ascending rows [begin, end), or `end`.
size_t RowOf(const Column& column, size_t begin, size_t end, Term term) {
  const uint64_t* payloads = column.payloads().data();
  const size_t row =
      column.Is(term.kind) && !HasText(term.kind)
          ? PartitionPoint(begin, end, [&](size_t i) { return payloads[i] < term.payload; })
          : PartitionPoint(begin, end, [&](size_t i) { return column[i] < term; });
  return row < end && column[row] == term ? row : end;
}

// What a NodeTable relies on to stay within its arrays.
bool NodeKeysAscend(const Column& keys) {
  const std::span<const NodeId> nodes = keys.payloads().first(EndOfNodes(keys, 0, keys.size()));
  return std::ranges::adjacent_find(nodes, std::greater_equal()) == nodes.end();
}

StatusOr<ListBatch> WithAdditions(const ListBatch& lists, size_t additions, ByteReader& in) {
  Entries added;
  for (size_t i = 0; i < additions; ++i) {
    HG_ASSIGN_OR_RETURN(const Entries run, DecodeEntries(in));
    const bool has_extras = !run.extras.empty();
    if ((!run.empty() && has_extras == lists.extras.empty()) ||
        (has_extras && (run.extras.kinds() & KindBit(Kind::kUnbound)) != 0)) {
      return DataLoss("the block's additions have other columns");
    }
    added.AppendRange(run, 0, run.size());
    added.RetainOwnersOf(run);
  }
  const Entries all = Patch(Flatten(lists), {}, SortDistinct(std::move(added)));
  const ListBatch grouped = GroupByKey(all, 0, all.size());
  // A cached block is charged only for the text that it owns.
  ListBatch owned{.offsets = grouped.offsets};
  owned.keys.AppendCopies(grouped.keys);
  owned.targets.AppendCopies(grouped.targets);
  owned.extras.AppendCopies(grouped.extras);
  return owned;
}

}  // namespace

NodeTable::NodeTable(const ListBatch& lists) : offsets_(lists.offsets.data()) {
  const std::span<const NodeId> keys =
      lists.keys.payloads().first(EndOfNodes(lists.keys, 0, lists.keys.size()));
  if (keys.empty()) {
    static constexpr std::array<uint32_t, 2> kNoRows = {0, 0};
    table_ = kNoRows.data();
    return;
  }
  first_ = keys.front();
  span_ = keys.back() - first_;
  if (span_ + 1 == keys.size()) {
    table_ = offsets_;
    return;
  }
  // A direct table may take as much memory as the arrays themselves.
  const bool dense = span_ < 3 * keys.size() + 2 * lists.targets.size();
  if (!dense) {
    keys_ = keys.data();
    shift_ = static_cast<int>(std::bit_width(span_ / (2 * keys.size())));
  }
  own_table_.resize((span_ >> shift_) + 2);
  uint32_t* next = own_table_.begin();
  for (uint32_t list = 0; list < keys.size(); ++list) {
    const uint32_t* last = &own_table_[(keys[list] - first_) >> shift_];
    while (next <= last) *next++ = dense ? offsets_[list] : list;
  }
  *next = dense ? offsets_[keys.size()] : static_cast<uint32_t>(keys.size());
  table_ = own_table_.data();
}

const std::shared_ptr<const Block>& Block::Empty() {
  static const auto empty = std::make_shared<const Block>(ListBatch());
  return empty;
}

size_t Block::bytes() const {
  return sizeof *this + keys.bytes() + offsets.capacity() * sizeof(uint32_t) + targets.bytes() +
         extras.bytes() + nodes_.bytes();
}

RowRange Block::Search(Term key) const {
  const size_t list = RowOf(keys, 0, keys.size(), key);
  return list == keys.size() ? RowRange() : RowRange{offsets[list], offsets[list + 1]};
}

std::span<const NodeId> Block::NodeTargets(RowRange list) const {
  const size_t end = EndOfNodes(targets, list.begin, list.end);
  return targets.payloads().subspan(list.begin, end - list.begin);
}

RowRange Block::Narrow(RowRange list, Term target) const {
  const auto begin = static_cast<uint32_t>(RowOf(targets, list.begin, list.end, target));
  uint32_t end = begin;
  while (end < list.end && targets[end] == target) ++end;
  return {begin, end};
}

bool Block::Holds(RowRange list, Term target) const {
  return RowOf(targets, list.begin, list.end, target) != list.end;
}

void EncodeBlock(const ListBatch& lists, std::string& out) {
  out.push_back(static_cast<char>(kNoOptionalColumns));
  EncodeColumn(lists.keys, out);
  Buffer<uint64_t> sizes(lists.keys.size());
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = lists.offsets[i + 1] - lists.offsets[i];
  PackIntegers(sizes, out);
  EncodeColumn(lists.targets, out);
  EncodeColumn(lists.extras, out);
}

StatusOr<std::shared_ptr<const Block>> DecodeBlock(std::string_view bytes, size_t additions) {
  ByteReader in(bytes);
  if (in.Byte() != kNoOptionalColumns) return DataLoss("the block has unknown columns");
  ListBatch lists;
  HG_ASSIGN_OR_RETURN(lists.keys, DecodeColumn(in));
  const Buffer<uint64_t> sizes = UnpackIntegers(in, lists.keys.size());
  HG_ASSIGN_OR_RETURN(lists.targets, DecodeColumn(in));
  HG_ASSIGN_OR_RETURN(lists.extras, DecodeColumn(in));
  uint64_t total = 0;
  uint64_t size_bits = 0;  // Shows a list that is empty, or so long that the total may wrap.
  uint32_t* next = lists.offsets.extend(sizes.size());
  for (const uint64_t size : sizes) {
    size_bits |= size - 1;
    *next++ = static_cast<uint32_t>(total += size);
  }
  if (size_bits > UINT32_MAX || total != lists.targets.size() ||
      (!lists.extras.empty() && total != lists.extras.size())) {
    return DataLoss("the block's columns differ in size");
  }
  if (additions > 0) {
    HG_ASSIGN_OR_RETURN(lists, WithAdditions(lists, additions, in));
  }
  if (!NodeKeysAscend(lists.keys)) return DataLoss("the block's keys are out of order");
  return std::make_shared<const Block>(std::move(lists));
}

}  // namespace hopgraph::storage
