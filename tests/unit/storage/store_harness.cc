#include "store_harness.h"

#include <algorithm>
#include <thread>

#include "index/edge_time.h"
#include "storage/index_key.h"

namespace hopgraph {
namespace {

using EntrySet = std::set<Entry>;

void AppendRows(const ListBatch& block, Term key, size_t begin, size_t end,
                std::vector<Entry>& out) {
  for (size_t row = begin; row < end; ++row) {
    out.push_back({key, block.targets[row], block.extras.empty() ? Term() : block.extras[row]});
  }
}

void ExpectScan(ListReader& reader, const EntrySet& expected, Term low, Term high) {
  const BlockRange range = reader.BlocksBetween(low, high);
  std::vector<std::shared_ptr<const ListBatch>> blocks;
  std::vector<Entry> scanned;
  for (size_t i = 0; i < reader.block_count(); ++i) {
    const ListBatch& block = *blocks.emplace_back(Unwrap(reader.BlockAt(i)));
    for (size_t list = 0; list < block.keys.size(); ++list) {
      const Term key = block.keys[list];
      ASSERT_LT(block.offsets[list], block.offsets[list + 1]);
      ASSERT_TRUE(key < low || key > high || (i >= range.begin && i < range.end));
      AppendRows(block, key, block.offsets[list], block.offsets[list + 1], scanned);
    }
  }
  ASSERT_TRUE(std::ranges::equal(scanned, expected)) << scanned.size() << " " << expected.size();
}

void ExpectFind(ListReader& reader, const EntrySet& expected, const Column& keys) {
  TextArena arena;
  Buffer<ListRef> lists;
  const Column::Owner owner = Unwrap(reader.Find(keys, lists));
  const ListRef* ref = lists.begin();
  for (size_t row = 0; row < keys.size(); ++row) {
    const Term key = IndexKey(keys[row], arena);
    std::vector<Entry> wanted;
    for (auto next = expected.lower_bound({key}); next != expected.end() && next->key == key;) {
      wanted.push_back(*next++);
    }
    if (wanted.empty()) continue;
    ASSERT_TRUE(ref != lists.end() && ref->row == row && ref->begin < ref->end);
    std::vector<Entry> found;
    std::vector<std::shared_ptr<const ListBatch>> blocks;
    AppendRows(*ref->block, key, ref->begin, ref->end, found);
    for (size_t i = 0; i < ref->more_blocks; ++i) {
      const ListBatch& block = *blocks.emplace_back(Unwrap(reader.BlockAt(ref->next_block + i)));
      if (!block.keys.empty() && block.keys[0] == key) {
        AppendRows(block, key, 0, block.offsets[1], found);
      }
    }
    ASSERT_TRUE(found == wanted) << ToString(key);
    ++ref;
  }
  ASSERT_EQ(ref, lists.end());
}

void ExpectMembership(ListReader& reader, const EntrySet& expected, const Column& keys,
                      RandomStatements& random) {
  TextArena arena;
  Column targets;
  Selection wanted_rows;
  for (uint32_t row = 0; row < keys.size(); ++row) {
    const Term key = IndexKey(keys[row], arena);
    const auto near = expected.lower_bound({key, random.Object()});
    targets.Append(near == expected.end() || random.OneIn(3) ? random.Object() : near->target);
    if (expected.contains({key, targets[row]})) wanted_rows.push_back(row);
  }
  Selection rows = {7};
  ASSERT_OK(reader.Contains(keys, targets, rows));
  ASSERT_TRUE(rows == wanted_rows);

  std::set<NodeId> distinct;
  for (uint64_t left = random.Below(100); left > 0; --left) distinct.insert(random.Node().payload);
  const std::vector<NodeId> nodes(distinct.begin(), distinct.end());
  Buffer<NodeId> common;
  Buffer<NodeId> wanted;
  for (size_t row = 0; row < 4; ++row) {
    ASSERT_OK(reader.Intersect(keys[row], nodes, common));
    const Term key = IndexKey(keys[row], arena);
    for (const NodeId node : nodes) {
      if (expected.contains({key, Term::Node(node)})) wanted.push_back(node);
    }
  }
  ASSERT_TRUE(common == wanted);
}

void ExpectPairs(ListReader& reader, const EntrySet& expected, RandomStatements& random) {
  Column keys;
  Column targets;
  std::vector<Entry> wanted;
  while (keys.size() < 40) {
    Entry probe{random.Node(), random.Object()};
    const auto near = expected.lower_bound(probe);
    if (near != expected.end() && !random.OneIn(4)) probe = {near->key, near->target};
    keys.Append(probe.key);
    targets.Append(probe.target);
    for (auto next = expected.lower_bound(probe);
         next != expected.end() && next->key == probe.key && next->target == probe.target; ++next) {
      wanted.push_back(*next);
    }
  }
  Buffer<ListRef> refs;
  const Column::Owner owner = Unwrap(reader.FindPairs(keys, targets, refs));
  std::vector<Entry> found;
  for (const ListRef& ref : refs) AppendRows(*ref.block, keys[ref.row], ref.begin, ref.end, found);
  ASSERT_TRUE(found == wanted);
}

void ExpectPositions(ListReader& reader, const EntrySet& expected, const Column& keys,
                     RandomStatements& random) {
  for (size_t row = 0; row < keys.size(); ++row) {
    const Term key = keys[row];
    if (key.kind != Kind::kNode) continue;
    const std::vector<Entry> list(expected.lower_bound({key}),
                                  expected.lower_bound({key, Term::Double(0)}));
    const Entry bound{key, TimeRank(static_cast<int64_t>(random.Below(6)) - 2), random.Node()};
    ASSERT_EQ(Unwrap(reader.CountBelow(bound)),
              std::ranges::lower_bound(list, bound) - list.begin());
    ASSERT_EQ(Unwrap(reader.CountBelow({key, Term::Double(0)})), list.size());

    const size_t first = random.Below(list.size() + 2);
    const size_t count = random.Below(list.size() + 2);
    Column wanted;
    for (size_t i = first; i < std::min(list.size(), first + count); ++i)
      wanted.Append(list[i].extra);
    Column found;
    ASSERT_OK(reader.AppendExtras(key, first, count, found));
    ASSERT_TRUE(found == wanted) << first << " " << count;
  }
}

void ExpectPredicates(const StoreView& view, const StatementSet& model, RandomStatements& random) {
  const std::vector<NodeId> all = Unwrap(view.Predicates());
  ASSERT_TRUE(std::ranges::is_sorted(all) && (all.empty() || all.front() >= kFirstNodeId));
  for (const Statement& s : model) {
    if (s.predicate < kFirstNodeId || !random.OneIn(8)) continue;
    ASSERT_TRUE(std::ranges::binary_search(all, s.predicate));
    for (const auto& [term, position] :
         {std::pair(s.subject, Position::kSubject), std::pair(s.object, Position::kObject),
          std::pair(s.graph, Position::kGraph)}) {
      if (term.kind != Kind::kNode) continue;
      const std::vector<NodeId> some = Unwrap(view.PredicatesOf(term.payload, position));
      ASSERT_TRUE(std::ranges::binary_search(some, s.predicate) && some.front() >= kFirstNodeId);
    }
  }
}

}  // namespace

void StoreHarness::Reopen() {
  store = nullptr;
  database = nullptr;
  EXPECT_EQ(budget.reserved() + budget.cached(), 0);
  database = Unwrap(kv::Database::Open(folder.path() / "data", database_budget));
  store = Unwrap(Store::Open(*database, budget, options));
}

void StoreHarness::Commit(Timestamp at, const Update& update, Namespace space) {
  ASSERT_OK(store->Apply(space, at, update.ToWriteSet()));
  kv::Batch batch;
  ASSERT_OK(store->Write(batch));
}

void StoreHarness::SetIndexes(Timestamp at, NodeId predicate,
                              const std::vector<Tokenizer>& tokenizers) {
  ASSERT_OK(store->SetIndexes(kDefaultNamespace, at, predicate, tokenizers));
  kv::Batch batch;
  ASSERT_OK(store->Write(batch));
}

void StoreHarness::AwaitIndexes() const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!std::ranges::all_of(store->IndexBuilds(), &IndexBuild::complete)) {
    ASSERT_TRUE(std::chrono::steady_clock::now() < deadline);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

size_t StoreHarness::CountKeys(kv::Area area) const {
  size_t count = 0;
  EXPECT_OK(database->Scan(kv::KeyPrefix(area, kDefaultNamespace), [&](auto, auto) {
    ++count;
    return OkStatus();
  }));
  return count;
}

EntrySet EntriesOf(const StatementSet& model, NodeId predicate, Family family, TextArena& arena) {
  EntrySet entries;
  for (const Statement& s : model) {
    if (s.predicate != predicate || s.graph.bound() != HoldsNamedGraphs(family)) continue;
    if (family == Family::kByTime) {
      if (s.object.kind != Kind::kNode) continue;
      entries.insert({s.subject, TimeRank(TimeOfEdge(s.facets)), s.object});
    } else if (IsTokenFamily(family)) {
      Column tokens;
      AppendTokens(TokenizerOf(family), s.object, tokens);
      for (size_t i = 0; i < tokens.size(); ++i) entries.insert({arena.Copy(tokens[i]), s.subject});
    } else if (family == Family::kFacets) {
      if (s.facets.bound()) entries.insert({s.subject, s.object, s.facets});
    } else if (family == Family::kByGraph) {
      entries.insert({s.graph, s.subject, s.object});
    } else if (family == Family::kForward || family == Family::kNamedForward) {
      entries.insert({s.subject, s.object, s.graph});
    } else {
      entries.insert({IndexKey(s.object, arena), s.subject, s.graph});
    }
  }
  return entries;
}

void ExpectReads(const StoreView& view, const StatementSet& model, RandomStatements& random) {
  TextArena arena;
  for (const NodeId predicate : RandomStatements::kPredicates) {
    for (size_t number = 0; number < kStoredFamilyCount; ++number) {
      const auto family = static_cast<Family>(number);
      SCOPED_TRACE(fmt::format("predicate {}, family {}", predicate, static_cast<int>(family)));
      const std::unique_ptr<ListReader> reader =
          Unwrap(IsTokenFamily(family) ? view.ReadIndex(predicate, TokenizerOf(family))
                                       : view.Read(predicate, family));
      if (!reader) continue;
      const EntrySet expected = EntriesOf(model, predicate, family, arena);
      const bool only_nodes = random.OneIn(2);
      Column keys;
      for (size_t size = expected.empty() || random.OneIn(2) ? 5 : 70; keys.size() < size;) {
        const Term key = family == Family::kByGraph ? Term::Node(499 + random.Below(5))
                         : only_nodes               ? random.Node()
                                                    : random.Object();
        keys.Append(key);
        if (random.OneIn(5)) keys.Append(key);
      }
      if (IsTokenFamily(family) && !expected.empty()) keys.Append(expected.rbegin()->key);
      ExpectFind(*reader, expected, keys);
      ExpectPairs(*reader, expected, random);
      ExpectScan(*reader, expected, keys[0], keys[2]);
      if (family == Family::kByTime) ExpectPositions(*reader, expected, keys, random);
      if (family == Family::kForward || family == Family::kReverse) {
        ExpectMembership(*reader, expected, keys, random);
      }
    }
  }
  ExpectPredicates(view, model, random);
}

}  // namespace hopgraph
