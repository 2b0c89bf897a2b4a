#include "dictionary/id_cache.h"

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <utility>

#include "term/uid.h"

namespace hopgraph {
namespace {

using SpacedName = std::pair<Namespace, Term>;

struct SpacedNameHash {
  size_t operator()(const SpacedName& key) const { return Hash(key.second) + key.first; }
};

struct Miss {
  uint32_t row;
  uint32_t distinct_row;
};

}  // namespace

struct IdCache::Shard {
  size_t bytes() const {
    return sizeof(Shard) + arena.bytes() + ids.capacity() * (sizeof(*ids.begin()) + 1);
  }

  mutable std::mutex mutex;  // Guards the rest.
  mutable absl::flat_hash_map<SpacedName, NodeId, SpacedNameHash> ids;
  mutable TextArena arena;
};

IdCache::IdCache(MemoryBudget& budget) {
  for (size_t i = 0; i < kShards; ++i) cells_.emplace_back(budget);
}

NodeId IdCache::Find(Namespace space, Term name) {
  const auto shard = CellOf(name).Get<Shard>();
  if (!shard) return 0;
  const std::lock_guard lock(shard->mutex);
  const auto found = shard->ids.find({space, name});
  return found == shard->ids.end() ? 0 : found->second;
}

void IdCache::Add(Namespace space, Term name, NodeId id) {
  CacheCell& cell = CellOf(name);
  auto shard = cell.Get<Shard>();
  if (!shard) shard = std::make_shared<Shard>();
  const std::lock_guard lock(shard->mutex);
  const size_t before = shard->bytes();
  shard->ids.try_emplace({space, shard->arena.Copy(name)}, id);
  if (shard->bytes() != before) cell.Put(shard, shard->bytes());
}

StatusOr<Column> IdCache::Resolve(Namespace space, const Column& terms, NodeId id_limit,
                                  Fetch fetch) {
  Buffer<NodeId> ids(terms.size(), 0);
  Buffer<Miss> misses;
  Column distinct;
  absl::flat_hash_map<Term, uint32_t, TermHash> distinct_rows;
  for (uint32_t row = 0; row < terms.size(); ++row) {
    const Term name = terms[row];
    if (name.kind != Kind::kName) continue;
    const std::optional<NodeId> uid_node = UidNodeOfIri(name.text().value());
    ids[row] = uid_node ? *uid_node : Find(space, name);
    if (ids[row] != 0) continue;
    const auto [entry, is_new] = distinct_rows.try_emplace(name, distinct.size());
    if (is_new) distinct.Append(name);
    misses.push_back({row, entry->second});
  }

  if (!distinct.empty()) {
    distinct.RetainOwnersOf(terms);
    HG_ASSIGN_OR_RETURN(const Column fetched, fetch(distinct));
    if (fetched.size() != distinct.size()) return Internal("the dictionary skipped a name");
    for (size_t i = 0; i < fetched.size(); ++i) {
      if (fetched.kind(i) == Kind::kNode) Add(space, distinct[i], fetched[i].payload);
    }
    for (const Miss miss : misses) {
      const Term node = fetched[miss.distinct_row];
      if (node.kind == Kind::kNode) ids[miss.row] = node.payload;
    }
  }

  Column result;
  result.Reserve(terms.size());
  for (size_t row = 0; row < terms.size(); ++row) {
    const bool has_id = ids[row] != 0 && (ids[row] < id_limit || IsUidNode(ids[row]));
    result.Append(has_id ? Term::Node(ids[row]) : terms[row]);
  }
  if (!result.Is(Kind::kNode)) result.RetainOwnersOf(terms);
  return result;
}

}  // namespace hopgraph
