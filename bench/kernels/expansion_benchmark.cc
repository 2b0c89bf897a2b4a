// Expanding a frontier through the store against plain arrays, and the cost of writing to it.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>
#include <vector>

#include "per_item.h"
#include "storage/store.h"
#include "temporary_folder.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

constexpr NodeId kPredicate = 20;
constexpr size_t kLists = 1'000'000;
constexpr size_t kMeanDegree = 8;
constexpr size_t kParts = 200;
constexpr size_t kBatchRows = 2048;

// Compressed sparse rows: list i has the targets in [offsets[i], offsets[i + 1]). It belongs to a
// node in [i * spacing, (i + 1) * spacing), but the arrays are spared finding that out.
struct Graph {
  explicit Graph(size_t spacing) {
    std::mt19937_64 random(1);
    for (size_t list = 0; list < kLists; ++list) {
      nodes.push_back(NodeOfUid(1) + list * spacing + random() % spacing);
      NodeId target = NodeOfUid(1);
      for (size_t left = 1 + random() % (2 * kMeanDegree - 1); left > 0; --left) {
        targets.push_back(target += 1 + random() % (kLists / kMeanDegree));
      }
      offsets.push_back(static_cast<uint32_t>(targets.size()));
    }
  }

  Quads QuadsOf(size_t first_list, size_t step) const {
    Quads quads;
    for (size_t list = first_list; list < kLists; list += step) {
      for (size_t i = offsets[list]; i < offsets[list + 1]; ++i) {
        quads.Append(Term::Node(nodes[list]), Term::Node(kPredicate), Term::Node(targets[i]));
      }
    }
    return quads;
  }

  std::vector<NodeId> nodes;
  std::vector<uint32_t> offsets = {0};
  std::vector<NodeId> targets;
};

// The graph, written as one commit whose every part touches every block.
struct StoredGraph {
  StoredGraph(const Graph& graph, size_t memory)
      : budget(memory),
        database(kv::Database::Open(folder.path(), budget).value()),
        store(Store::Open(*database, budget).value()) {
    for (size_t part = 0; part < kParts; ++part) Commit(1, graph.QuadsOf(part, kParts));
    HG_CHECK(store->Fold().ok());
  }

  void Commit(Timestamp at, const Quads& quads) const {
    kv::Batch batch;
    HG_CHECK(store->Apply(kDefaultNamespace, at, WriteSet::Of({}, quads)).ok());
    HG_CHECK(store->Write(batch).ok());
  }

  std::unique_ptr<ListReader> Read(Timestamp at) const {
    return store->View(kDefaultNamespace, at)->Read(kPredicate, Family::kForward).value();
  }

  TemporaryFolder folder;
  MemoryBudget budget;
  std::unique_ptr<kv::Database> database;
  std::unique_ptr<Store> store;
};

struct WarmGraph {
  explicit WarmGraph(size_t spacing) : graph(spacing), stored(graph, size_t{2} << 30) {
    const std::unique_ptr<ListReader> reader = stored.Read(1);
    for (size_t i = 0; i < reader->block_count(); ++i) HG_CHECK(reader->BlockAt(i).ok());
  }

  Graph graph;
  StoredGraph stored;
};

template <size_t kSpacing>
const WarmGraph& Spaced() {
  static const WarmGraph fixture(kSpacing);
  return fixture;
}

// Frontiers of list numbers. They rotate, so that no run finds its lists in a near cache.
std::vector<std::vector<uint64_t>> Frontiers(const benchmark::State& state) {
  const auto size = static_cast<size_t>(state.range(0));
  std::mt19937_64 random(2);
  std::vector<std::vector<uint64_t>> frontiers(kLists / size, std::vector<uint64_t>(size));
  for (std::vector<uint64_t>& frontier : frontiers) {
    for (uint64_t& list : frontier) list = random() % kLists;
    if (state.range(1) != 0) std::ranges::sort(frontier);
  }
  return frontiers;
}

void ExpandArrays(benchmark::State& state) {
  const Graph& graph = Spaced<1>().graph;
  const auto frontiers = Frontiers(state);
  Buffer<NodeId> out(kBatchRows * 2 * kMeanDegree);
  size_t next = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const std::vector<uint64_t>& frontier = frontiers[next++ % frontiers.size()];
    for (size_t first = 0; first < frontier.size(); first += kBatchRows) {
      NodeId* to = out.data();
      for (size_t i = first; i < std::min(first + kBatchRows, frontier.size()); ++i) {
        const uint32_t* offsets = &graph.offsets[frontier[i]];
        to = std::copy(graph.targets.data() + offsets[0], graph.targets.data() + offsets[1], to);
      }
      benchmark::DoNotOptimize(to);
    }
  }
  ReportTimePerItem(state, state.range(0));
}

// Each expansion makes its own view and reader. No list here spans blocks.
void ExpandStore(benchmark::State& state, const WarmGraph& (*make_fixture)()) {
  const WarmGraph& fixture = make_fixture();
  std::vector<std::vector<Column>> frontiers;
  for (const std::vector<uint64_t>& frontier : Frontiers(state)) {
    std::vector<Column>& batches = frontiers.emplace_back();
    for (size_t i = 0; i < frontier.size(); ++i) {
      if (i % kBatchRows == 0) batches.emplace_back();
      batches.back().Append(Term::Node(fixture.graph.nodes[frontier[i]]));
    }
  }
  Buffer<NodeId> out(kBatchRows * 2 * kMeanDegree);
  Buffer<ListRef> lists;
  size_t next = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const std::unique_ptr<ListReader> reader = fixture.stored.Read(1);
    for (const Column& batch : frontiers[next++ % frontiers.size()]) {
      const Column::Owner owner = reader->Find(batch, lists).value();
      HG_CHECK(lists.size() == batch.size());
      NodeId* to = out.data();
      for (const ListRef& list : lists) {
        const NodeId* targets = list.block->targets.payloads().data();
        to = std::copy(targets + list.begin, targets + list.end, to);
      }
      benchmark::DoNotOptimize(to);
    }
  }
  ReportTimePerItem(state, state.range(0));
}

// An item is a statement.
void CommitInParts(benchmark::State& state) {
  const Graph graph(1);
  for ([[maybe_unused]] auto iteration : state) StoredGraph(graph, state.range(0) << 20);
  ReportTimePerItem(state, graph.targets.size());
}

// Commits one scattered statement and reads its list back.
void CommitAndRead(benchmark::State& state) {
  const WarmGraph fixture(1);
  std::mt19937_64 random(3);
  Buffer<ListRef> lists;
  Timestamp at = 1;
  for ([[maybe_unused]] auto iteration : state) {
    const auto node = [&] { return Term::Node(fixture.graph.nodes[random() % kLists]); };
    Quads quads;
    quads.Append(node(), Term::Node(kPredicate), node());
    fixture.stored.Commit(++at, quads);
    HG_CHECK(fixture.stored.Read(at)->Find(quads.subjects, lists).ok());
  }
}

void FrontierShapes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"nodes", "sorted"})->Args({1, 1})->ArgsProduct({{100, 100'000}, {1, 0}});
}

BENCHMARK(ExpandArrays)->Apply(FrontierShapes);
BENCHMARK_CAPTURE(ExpandStore, dense, Spaced<1>)->Apply(FrontierShapes);
BENCHMARK_CAPTURE(ExpandStore, sparse, Spaced<100>)->Apply(FrontierShapes);
BENCHMARK(CommitInParts)
    ->ArgName("MiB")
    ->Arg(64)
    ->Arg(256)
    ->Arg(2048)
    ->Iterations(1)
    ->UseRealTime();
BENCHMARK(CommitAndRead)->Iterations(20'000)->UseRealTime();

}  // namespace
}  // namespace hopgraph
