#include "storage/family_reader.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/bisect.h"
#include "postings/intersect.h"
#include "storage/index_key.h"
#include "storage/pinned_blocks.h"
#include "term/representation.h"

namespace hopgraph::storage {
namespace {

// The keys whose cache misses are overlapped.
constexpr size_t kGroupSize = 64;

// The first of `nodes` that, as a target in the list of `key`, is not below `bound`.
const NodeId* FirstFrom(const Entry& bound, Term key, std::span<const NodeId> nodes) {
  return std::partition_point(nodes.data(), nodes.data() + nodes.size(), [&](NodeId node) {
    return Entry{key, Term::Node(node), {}} < bound;
  });
}

class FamilyReader final : public ListReader {
 public:
  explicit FamilyReader(std::shared_ptr<FamilyView> view)
      : view_(std::move(view)), slots_(view_->slots()), pins_(*view_) {}

  size_t block_count() const override { return slots_.size(); }

  BlockRange BlocksBetween(Term low, Term high) const override {
    if (high < low) return {};
    return {slots_.SlotsOf(low).begin, slots_.SlotsOf(high).end};
  }

  StatusOr<std::shared_ptr<const ListBatch>> BlockAt(size_t index) override {
    HG_ASSIGN_OR_RETURN(std::shared_ptr<const ListBatch> block, view_->Read(index));
    return block;
  }

  StatusOr<Column::Owner> Find(const Column& keys, Buffer<ListRef>& lists) override {
    pins_.Trim();
    lists.resize(keys.size());
    const ListRef* end = keys.Is(Kind::kNode) ? FindNodes(keys.payloads(), lists.data())
                                              : FindTerms(keys, lists.data());
    lists.resize(end == nullptr ? 0 : end - lists.data());
    if (end == nullptr && !keys.empty()) return pins_.error();
    return pins_.owner();
  }

  StatusOr<Column::Owner> FindPairs(const Column& keys, const Column& targets,
                                    Buffer<ListRef>& entries) override {
    pins_.Trim();
    entries.clear();
    TextArena digests;
    Term key;
    BlockRange key_slots;
    size_t shed = 0;
    for (uint32_t row = 0; row < keys.size(); ++row) {
      if (pins_.Crowded()) {
        pins_.Shed({entries.begin() + std::exchange(shed, entries.size()), entries.end()});
      }
      if (row == 0 || !SameRepresentation(keys[row], keys[row - 1])) {
        key = KeyFor(keys[row], digests);
        key_slots = slots_.SlotsOf(key);
      }
      const BlockRange slots = slots_.SlotsOf(key, targets[row], key_slots);
      for (size_t slot = slots.begin; slot < slots.end; ++slot) {
        const Block* block = pins_.Get(slot);
        if (block == nullptr) return pins_.error();
        const RowRange rows = block->Narrow(block->Find(key), targets[row]);
        if (!rows.empty()) entries.push_back({block, rows.begin, rows.end, row, 0, 0});
      }
    }
    return pins_.owner();
  }

  Status Contains(const Column& keys, const Column& targets, Selection& rows) override {
    rows.clear();
    TextArena digests;
    Term key;
    BlockRange key_slots;
    const bool only_nodes = keys.Is(Kind::kNode) && targets.Is(Kind::kNode);
    // The part of the key's list that the previous row searched.
    size_t slot = 0;
    const Block* block = nullptr;
    RowRange list;
    for (size_t row = 0; row < keys.size(); ++row) {
      if (row == 0 || !SameRepresentation(keys[row], keys[row - 1])) {
        key = KeyFor(keys[row], digests);
        key_slots = slots_.SlotsOf(key);
        block = nullptr;
      }
      const size_t target_slot = key_slots.end - key_slots.begin == 1
                                     ? key_slots.begin
                                     : slots_.SlotOf({key, targets[row], {}}, key_slots);
      if (block == nullptr || target_slot != slot) {
        slot = target_slot;
        pins_.Trim();
        block = pins_.Get(slot);
        if (block == nullptr) return pins_.error();
        list = block->Find(key);
        if (only_nodes && key_slots.end - key_slots.begin == 1 && row + 1 < keys.size() &&
            keys[row + 1] == key) {
          const std::span<const NodeId> rest = keys.payloads().subspan(row);
          const auto run = static_cast<size_t>(
              std::ranges::find_if(rest, [&](NodeId node) { return node != key.payload; }) -
              rest.begin());
          SelectMembers(block->NodeTargets(list), targets.payloads().subspan(row, run),
                        static_cast<uint32_t>(row), rows);
          row += run - 1;
          continue;
        }
      }
      if (block->Holds(list, targets[row])) rows.push_back(static_cast<uint32_t>(row));
    }
    return OkStatus();
  }

  Status Intersect(Term term, std::span<const NodeId> nodes, Buffer<NodeId>& out) override {
    TextArena digests;
    const Term key = KeyFor(term, digests);
    BlockRange left = slots_.SlotsOf(key);
    while (!nodes.empty()) {
      const size_t slot = slots_.SlotOf({key, Term::Node(nodes.front()), {}}, left);
      left.begin = slot + 1;
      const size_t count = left.begin == left.end
                               ? nodes.size()
                               : FirstFrom(slots_.bound(left.begin), key, nodes) - nodes.data();
      pins_.Trim();
      const Block* block = pins_.Get(slot);
      if (block == nullptr) return pins_.error();
      const std::span<const NodeId> targets = block->NodeTargets(block->Find(key));
      const size_t before = out.size();
      NodeId* room = out.extend(std::min(count, targets.size()) + kIntersectSlack);
      out.resize(before + IntersectSorted(nodes.first(count), targets, room));
      nodes = nodes.subspan(count);
    }
    return OkStatus();
  }

  StatusOr<uint64_t> CountBelow(const Entry& bound) override {
    pins_.Trim();
    const BlockRange slots = slots_.SlotsOf(bound.key);
    const size_t slot = slots_.SlotOf(bound, slots);
    HG_ASSIGN_OR_RETURN(const uint64_t before, CountBefore(bound.key, slots.begin, slot));
    const Block* block = pins_.Get(slot);
    if (block == nullptr) return pins_.error();
    const RowRange list = block->Find(bound.key);
    const size_t end = PartitionPoint(list.begin, list.end, [&](size_t row) {
      return Entry{bound.key, block->targets[row], block->extras[row]} < bound;
    });
    return before + (end - list.begin);
  }

  Status AppendExtras(Term key, uint64_t first, uint64_t count, Column& extras) override {
    const BlockRange slots = slots_.SlotsOf(key);
    // Narrows down to the last slot that starts at or before the position.
    size_t slot = slots.begin;
    uint64_t skipped = 0;
    for (size_t end = first == 0 ? slot : slots.end; slot + 1 < end;) {
      const size_t middle = slot + (end - slot) / 2;
      HG_ASSIGN_OR_RETURN(const uint64_t before, CountBefore(key, slots.begin, middle));
      if (before > first) {
        end = middle;
      } else {
        slot = middle;
        skipped = before;
      }
    }
    for (first -= skipped; slot < slots.end && count > 0; ++slot, first = 0) {
      pins_.Trim();
      const Block* block = pins_.Get(slot);
      if (block == nullptr) return pins_.error();
      const RowRange list = block->Find(key);
      const uint64_t begin = list.begin + std::min<uint64_t>(first, list.end - list.begin);
      const uint64_t taken = std::min(count, list.end - begin);
      if (taken > 0) extras.AppendRange(block->extras, begin, begin + taken);
      count -= taken;
    }
    return OkStatus();
  }

 private:
  // The entries of the list of `key`, which starts in `first_slot`, before another of its slots.
  StatusOr<uint64_t> CountBefore(Term key, size_t first_slot, size_t slot) {
    if (slot == first_slot) return 0;
    const Block* block = pins_.Get(first_slot);
    if (block == nullptr) return pins_.error();
    const RowRange list = block->Find(key);
    HG_ASSIGN_OR_RETURN(const uint64_t between,
                        view_->CountEntries(key.payload, {first_slot + 1, slot}));
    return between + (list.end - list.begin);
  }

  // Other families have only nodes as keys, so this does no harm there.
  static Term KeyFor(Term term, TextArena& digests) {
    return NeedsDigest(term) ? IndexKey(term, digests) : term;
  }

  // The list of any key, with no rows if there is none. Returns false if a block cannot be read.
  bool FindList(Term key, ListRef& ref) {
    const BlockRange slots = slots_.SlotsOf(key);
    for (size_t slot = slots.begin; slot < slots.end; ++slot) {
      const Block* block = pins_.Get(slot);
      if (block == nullptr) return false;
      const RowRange list = block->Find(key);
      ref = {block,
             list.begin,
             list.end,
             0,
             static_cast<uint32_t>(slots.end - slot - 1),
             static_cast<uint32_t>(slot + 1)};
      if (!list.empty()) break;
    }
    return true;
  }

  // These two return the end of what they wrote, or null if a block cannot be read.
  ListRef* FindTerms(const Column& keys, ListRef* out) {
    TextArena digests;
    ListRef ref = {};
    ListRef* shed = out;
    for (size_t row = 0; row < keys.size(); ++row) {
      const bool repeated = row > 0 && SameRepresentation(keys[row], keys[row - 1]);
      if (!repeated && pins_.Crowded()) pins_.Shed({std::exchange(shed, out), out});
      if (!repeated && !FindList(KeyFor(keys[row], digests), ref)) return nullptr;
      ref.row = static_cast<uint32_t>(row);
      if (ref.begin != ref.end) *out++ = ref;
    }
    return out;
  }

  ListRef* FindNodes(std::span<const NodeId> nodes, ListRef* out) {
    std::array<const Block*, kGroupSize> blocks;  // Null for a list that may span blocks.
    NodeId spanning_node = 0;
    ListRef spanning = {};
    ListRef* shed = out;
    for (size_t first = 0; first < nodes.size(); first += kGroupSize) {
      if (pins_.Crowded()) [[unlikely]] {
        pins_.Shed({std::exchange(shed, out), out});
        spanning = {};
        if (!std::ranges::is_sorted(nodes.subspan(first))) return FindAscending(nodes, first, out);
      }
      const std::span<const NodeId> group =
          nodes.subspan(first, std::min(kGroupSize, nodes.size() - first));
      bool direct = true;
      for (size_t i = 0; i < group.size(); ++i) {
        const uint32_t slot = slots_.FirstSlotOf(group[i]);
        const Block* block = pins_.Get(slot);
        if (block == nullptr) return nullptr;
        block->nodes().PrefetchTable(group[i]);
        direct &= block->nodes().direct();
        blocks[i] = slots_.MayContinue(group[i], slot) ? nullptr : block;
      }
      for (size_t i = 0; i < group.size() && !direct; ++i) {
        if (blocks[i] != nullptr) blocks[i]->nodes().PrefetchKeys(group[i]);
      }
      for (size_t i = 0; i < group.size(); ++i) {
        const auto row = static_cast<uint32_t>(first + i);
        if (blocks[i] != nullptr) [[likely]] {
          const RowRange list = blocks[i]->nodes().Find(group[i]);
          *out = {blocks[i], list.begin, list.end, row, 0, 0};
          out += static_cast<size_t>(!list.empty());
          continue;
        }
        if (spanning.block == nullptr || group[i] != spanning_node) {
          spanning_node = group[i];
          if (!FindList(Term::Node(spanning_node), spanning)) return nullptr;
        }
        spanning.row = row;
        if (spanning.begin != spanning.end) *out++ = spanning;
      }
    }
    return out;
  }

  // FindNodes from the row `first` on, for blocks that cannot all stay: it reads each only once.
  ListRef* FindAscending(std::span<const NodeId> nodes, size_t first, ListRef* out) {
    Selection rows(nodes.size() - first);
    std::iota(rows.begin(), rows.end(), first);
    std::ranges::sort(rows, {}, [&](uint32_t row) { return nodes[row]; });
    Buffer<NodeId> ascending(rows.size());
    std::ranges::transform(rows, ascending.begin(), [&](uint32_t row) { return nodes[row]; });
    ListRef* const end = FindNodes(ascending, out);
    if (end == nullptr) return nullptr;
    for (ListRef& list : std::span(out, end)) list.row = rows[list.row];
    std::ranges::sort(out, end, {}, &ListRef::row);
    return end;
  }

  const std::shared_ptr<FamilyView> view_;
  const SlotIndex& slots_;
  PinnedBlocks pins_;
};

}  // namespace

std::unique_ptr<ListReader> MakeFamilyReader(std::shared_ptr<FamilyView> view) {
  return std::make_unique<FamilyReader>(std::move(view));
}

}  // namespace hopgraph::storage
