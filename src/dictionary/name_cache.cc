#include "dictionary/name_cache.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <vector>

#include "term/uid.h"

namespace hopgraph {
namespace {

constexpr size_t kShelfIds = 8192;
constexpr uint64_t kNoShelf = UINT64_MAX;

bool IsUidTerm(Term term) { return term.kind == Kind::kNode && IsUidNode(term.payload); }

bool HasUidNodes(const Column& terms) {
  for (size_t row = 0; row < terms.size(); ++row) {
    if (IsUidTerm(terms[row])) return true;
  }
  return false;
}

Column NameUidNodes(const Column& terms) {
  Column named;
  named.Reserve(terms.size());
  named.RetainOwnersOf(terms);
  std::string iri(kNodeIriPrefix);
  for (size_t row = 0; row < terms.size(); ++row) {
    Term term = terms[row];
    if (IsUidTerm(term)) {
      iri.resize(kNodeIriPrefix.size());
      AppendUid(term.payload, iri);
      term = named.arena().Make(Kind::kName, iri);
    }
    named.Append(term);
  }
  return named;
}

}  // namespace

// Names are only ever added, so a shelf can grow while it is cached and read.
struct NameCache::Shelf {
  mutable std::array<std::atomic<uint64_t>, kShelfIds> texts{};  // kName payloads; 0 if unknown.
  mutable std::mutex mutex;                                      // Held to add a name.
  mutable TextArena arena;
};

// Adds names to the cache. Holds one shelf at a time, so that a fetch of any size stays in budget.
class NameCache::Filler {
 public:
  Filler(NameCache& cache, Namespace space) : cache_(cache), space_(space) {}
  Filler(const Filler&) = delete;
  Filler& operator=(const Filler&) = delete;
  ~Filler() { Publish(); }

  // The result lives until the next call.
  Term Add(NodeId id, std::string_view name) {
    if (id / kShelfIds != number_) {
      Publish();
      number_ = id / kShelfIds;
      cell_ = &cache_.CellOf({space_, number_});
      shelf_ = cell_->Get<Shelf>();
      if (!shelf_) shelf_ = std::make_shared<Shelf>();
    }
    const std::lock_guard lock(shelf_->mutex);
    std::atomic<uint64_t>& text = shelf_->texts[id % kShelfIds];
    if (text.load(std::memory_order_relaxed) == 0) {
      text.store(shelf_->arena.Make(Kind::kName, name).payload, std::memory_order_release);
    }
    return {Kind::kName, text.load(std::memory_order_relaxed)};
  }

 private:
  void Publish() {
    if (!shelf_) return;
    const std::lock_guard lock(shelf_->mutex);
    cell_->Put(shelf_, sizeof(Shelf) + shelf_->arena.bytes());
  }

  NameCache& cache_;
  const Namespace space_;
  uint64_t number_ = kNoShelf;
  CacheCell* cell_ = nullptr;
  std::shared_ptr<const Shelf> shelf_;
};

CacheCell& NameCache::CellOf(ShelfKey key) {
  const std::lock_guard lock(mutex_);
  return cells_.try_emplace(key, budget_).first->second;
}

Buffer<WideKey> NameCache::FindCached(Namespace space, const Column& terms, uint64_t* texts,
                                      Column& result) {
  // The shelves that `result` retains, direct-mapped by number.
  struct Pin {
    uint64_t number = kNoShelf;
    const Shelf* shelf = nullptr;
  };
  std::vector<Pin> pins(std::bit_ceil(std::min<size_t>(terms.size(), 1 << 16)));
  const size_t mask = pins.size() - 1;
  const std::span<const uint64_t> ids = terms.payloads();

  Buffer<WideKey> missing;
  const std::shared_lock lock(mutex_);
  for (size_t row = 0; row < ids.size(); ++row) {
    if (terms.kind(row) != Kind::kNode) continue;
    const uint64_t number = ids[row] / kShelfIds;
    Pin& pin = pins[number & mask];
    if (pin.number != number) [[unlikely]] {
      const auto cell = cells_.find(ShelfKey(space, number));
      const auto shelf = cell == cells_.end() ? nullptr : cell->second.Get<Shelf>();
      result.Retain(shelf);
      pin = {number, shelf.get()};
    }
    texts[row] = pin.shelf == nullptr
                     ? 0
                     : pin.shelf->texts[ids[row] % kShelfIds].load(std::memory_order_acquire);
    if (texts[row] == 0) [[unlikely]] {
      missing.push_back({.low = row, .high = ids[row]});
    }
  }
  return missing;
}

StatusOr<Column> NameCache::Resolve(const RequestContext& context, const Column& terms,
                                    Fetch fetch) {
  const Namespace space = context.space();
  const KindSet kinds = terms.kinds();
  if ((kinds & KindBit(Kind::kNode)) == 0) return terms;
  if (HasUidNodes(terms)) return Resolve(context, NameUidNodes(terms), fetch);
  const std::span<const uint64_t> ids = terms.payloads();
  const bool only_nodes = kinds == KindBit(Kind::kNode);
  Column result = only_nodes ? Column() : terms;
  Buffer<uint64_t> mixed_texts(only_nodes ? 0 : ids.size());
  uint64_t* texts = only_nodes ? result.Extend(Kind::kName, ids.size()) : mixed_texts.data();

  Buffer<WideKey> missing = FindCached(space, terms, texts, result);
  if (!missing.empty()) {
    HG_RETURN_IF_ERROR(SortWideKeys(context, missing));
    Buffer<NodeId> wanted;
    for (const auto [row, id] : missing) {
      if (wanted.empty() || wanted.back() != id) wanted.push_back(id);
    }
    Filler filler(*this, space);
    const WideKey* next = missing.begin();
    const auto add = [&](NodeId id, std::string_view name) {
      const Term cached = filler.Add(id, name);
      if (next == missing.end() || next->high != id) return;
      const Term copy = result.arena().Copy(cached);
      for (; next != missing.end() && next->high == id; ++next) texts[next->low] = copy.payload;
    };
    HG_RETURN_IF_ERROR(fetch(Column(Kind::kNode, std::move(wanted)), add));
    if (next != missing.end()) return NotFound("node {} has no name", next->high);
  }

  for (size_t row = 0; row < mixed_texts.size(); ++row) {
    if (terms.kind(row) == Kind::kNode) result.Set(row, {Kind::kName, texts[row]});
  }
  return result;
}

}  // namespace hopgraph
