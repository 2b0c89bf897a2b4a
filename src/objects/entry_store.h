#pragma once

#include <absl/container/flat_hash_map.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "base/request_context.h"
#include "objects/entry.h"

namespace hopgraph::objects {

struct EntryKey {
  uint32_t audience = 0;  // Stands for a namespace and the predicates that may be read in it.
  NodeId node = 0;
  std::string_view type;  // Empty for an object.

  friend bool operator==(const EntryKey&, const EntryKey&) = default;
  template <class State>
  friend State AbslHashValue(State state, const EntryKey& key) {
    return State::combine(std::move(state), key.audience, key.node, key.type);
  }
};

// The entries that were used last, valid or not, in up to a quarter of the budget. It gives them up
// to whatever needs the room. Thread-safe.
class EntryStore {
 public:
  // Says which entries a request is reading, until its destruction, so that others wait for those.
  class Claims {
   public:
    // Takes those of `keys` that nobody has. Their text must outlive this.
    Claims(EntryStore& store, std::span<const EntryKey> keys);
    Claims(const Claims&) = delete;
    Claims& operator=(const Claims&) = delete;
    ~Claims() { Release(); }

    std::span<const EntryKey> taken() const { return taken_; }
    // Gives up its own claims, and then waits until the others had at first are given up too.
    Status AwaitOthers(RequestContext& context);

   private:
    void Release();

    EntryStore& store_;
    std::vector<EntryKey> taken_;
    const std::shared_ptr<bool> released_ = std::make_shared<bool>(false);
    std::vector<std::shared_ptr<const bool>> awaited_;
  };

  explicit EntryStore(MemoryBudget& budget);

  // Null if there is none.
  EntryPtr Find(const EntryKey& key);
  // Replaces any entry of the same key, unless this one is too large to keep.
  void Put(uint32_t audience, EntryPtr entry);

 private:
  struct Shard;

  CacheCell& CellOf(const EntryKey& key);
  // These two need the shard's mutex.
  void Insert(Shard& shard, uint32_t audience, EntryPtr entry) const;
  static void Charge(CacheCell& cell, const std::shared_ptr<Shard>& shard);

  const size_t generation_bytes_;
  std::deque<CacheCell> cells_;

  std::mutex claiming_;  // Guards the claims, with their flags.
  std::condition_variable_any claims_released_;
  absl::flat_hash_map<EntryKey, std::shared_ptr<const bool>> claims_;
};

}  // namespace hopgraph::objects
