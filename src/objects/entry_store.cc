#include "objects/entry_store.h"

#include <algorithm>

#include "objects/counters.h"
#include "term/term.h"

namespace hopgraph::objects {
namespace {

constexpr size_t kShards = 64;
constexpr size_t kBudgetShare = 4;
// Its slot in a table, its reference counts, and what the allocator adds to three blocks.
constexpr size_t kEntryOverhead = 160;
constexpr size_t kChargeStep = 4 << 10;

size_t FootprintOf(const CacheEntry& entry) { return entry.bytes() + kEntryOverhead; }

}  // namespace

// An entry that is used joins the young generation. When that is full it replaces the old one.
struct EntryStore::Shard {
  // Each key points into its entry.
  struct Generation {
    EntryPtr Remove(const EntryKey& key) {
      auto found = entries.extract(key);
      if (!found) return nullptr;
      bytes -= FootprintOf(*found.mapped());
      return std::move(found.mapped());
    }

    absl::flat_hash_map<EntryKey, EntryPtr> entries;
    size_t bytes = 0;
  };

  ~Shard() { cache_counters.bytes -= charged; }

  std::mutex mutex;  // Guards the rest.
  Generation young;
  Generation old;
  size_t charged = 0;
};

EntryStore::EntryStore(MemoryBudget& budget)
    : generation_bytes_(budget.limit() / kBudgetShare / kShards / 2) {
  for (size_t i = 0; i < kShards; ++i) cells_.emplace_back(budget);
}

CacheCell& EntryStore::CellOf(const EntryKey& key) { return cells_[MixBits(key.node) % kShards]; }

EntryPtr EntryStore::Find(const EntryKey& key) {
  const auto shard = std::const_pointer_cast<Shard>(CellOf(key).Get<Shard>());
  if (!shard) return nullptr;
  const std::lock_guard lock(shard->mutex);
  const auto found = shard->young.entries.find(key);
  if (found != shard->young.entries.end()) return found->second;
  EntryPtr entry = shard->old.Remove(key);
  if (!entry) return nullptr;
  Insert(*shard, key.audience, entry);
  Charge(CellOf(key), shard);
  return entry;
}

void EntryStore::Put(uint32_t audience, EntryPtr entry) {
  if (FootprintOf(*entry) > generation_bytes_) return;
  const EntryKey key{audience, entry->node, entry->type};
  CacheCell& cell = CellOf(key);
  auto shard = std::const_pointer_cast<Shard>(cell.Get<Shard>());
  if (!shard) shard = std::make_shared<Shard>();
  const std::lock_guard lock(shard->mutex);
  shard->young.Remove(key);
  shard->old.Remove(key);
  Insert(*shard, audience, std::move(entry));
  Charge(cell, shard);
}

void EntryStore::Insert(Shard& shard, uint32_t audience, EntryPtr entry) const {
  const size_t bytes = FootprintOf(*entry);
  if (shard.young.bytes + bytes > generation_bytes_) shard.old = std::exchange(shard.young, {});
  shard.young.bytes += bytes;
  const EntryKey key{audience, entry->node, entry->type};
  shard.young.entries.insert({key, std::move(entry)});
}

// In steps, since the budget has one lock for all caches.
void EntryStore::Charge(CacheCell& cell, const std::shared_ptr<Shard>& shard) {
  const size_t steps = (shard->young.bytes + shard->old.bytes + kChargeStep - 1) / kChargeStep;
  const size_t bytes = steps * kChargeStep;
  if (bytes == shard->charged) return;
  cache_counters.bytes += bytes - std::exchange(shard->charged, bytes);
  cell.Put(shard, bytes);
}

EntryStore::Claims::Claims(EntryStore& store, std::span<const EntryKey> keys) : store_(store) {
  const std::lock_guard lock(store_.claiming_);
  for (const EntryKey& key : keys) {
    const auto [claim, is_new] = store_.claims_.try_emplace(key, released_);
    if (is_new) {
      taken_.push_back(key);
    } else {
      awaited_.push_back(claim->second);
    }
  }
  cache_counters.merged_misses += awaited_.size();
}

void EntryStore::Claims::Release() {
  if (taken_.empty()) return;
  const std::lock_guard lock(store_.claiming_);
  for (const EntryKey& key : std::exchange(taken_, {})) store_.claims_.erase(key);
  *released_ = true;
  store_.claims_released_.notify_all();
}

Status EntryStore::Claims::AwaitOthers(RequestContext& context) {
  Release();
  if (awaited_.empty()) return OkStatus();
  std::unique_lock lock(store_.claiming_);
  store_.claims_released_.wait_until(lock, context.stop_token(), context.deadline(), [&] {
    return std::ranges::all_of(awaited_, [](const auto& released) { return *released; });
  });
  return context.Check();
}

}  // namespace hopgraph::objects
