// A warm dictionary of a million names. An item is a name.
#include <benchmark/benchmark.h>

#include <random>
#include <vector>

#include "dictionary/dictionary.h"
#include "per_item.h"
#include "temporary_folder.h"

namespace hopgraph {
namespace {

constexpr size_t kNames = 1'000'000;

Column NamesOf(std::span<const NodeId> ids) {
  Column names;
  for (const NodeId id : ids) {
    names.Append(names.arena().Make(Kind::kName, fmt::format("http://example.org/person/{}", id)));
  }
  return names;
}

struct Fixture {
  static Fixture& Get() {
    static Fixture fixture;
    return fixture;
  }

  Fixture() {
    Buffer<NodeId> ids;
    while (ids.size() < kNames) ids.push_back(kFirstNodeId + ids.size());
    kv::Batch batch;
    HG_CHECK(dictionary->Bind(kDefaultNamespace, kFirstNodeId, NamesOf(ids), batch).ok());
    HG_CHECK(database->Write(batch).ok());
    HG_CHECK(dictionary->ToNames(context, Column(Kind::kNode, ids)).ok());
  }

  Buffer<NodeId> RandomIds(size_t count, NodeId first) {
    Buffer<NodeId> ids(count);
    for (NodeId& id : ids) id = first + random() % kNames;
    return ids;
  }

  std::mt19937_64 random{1};
  TemporaryFolder folder;
  MemoryBudget budget{size_t{2} << 30};
  RequestContext context{budget};
  std::unique_ptr<kv::Database> database = kv::Database::Open(folder.path(), budget).value();
  std::unique_ptr<Dictionary> dictionary = Dictionary::Open(*database, budget).value();
};

void ToNames(benchmark::State& state) {
  Fixture& fixture = Fixture::Get();
  std::vector<Column> batches(kNames / state.range(0));
  for (Column& ids : batches) ids = {Kind::kNode, fixture.RandomIds(state.range(0), kFirstNodeId)};
  size_t next = 0;
  for ([[maybe_unused]] auto iteration : state) {
    HG_CHECK(fixture.dictionary->ToNames(fixture.context, batches[next++ % batches.size()]).ok());
  }
  ReportTimePerItem(state, state.range(0));
}

void ToIds(benchmark::State& state, NodeId first) {
  Fixture& fixture = Fixture::Get();
  const Column names = NamesOf(fixture.RandomIds(state.range(0), first));
  const auto look_up = [&] {
    return fixture.dictionary->ToIds(fixture.context, names, UINT64_MAX);
  };
  HG_CHECK(look_up().ok());
  for ([[maybe_unused]] auto iteration : state) HG_CHECK(look_up().ok());
  ReportTimePerItem(state, names.size());
}

BENCHMARK(ToNames)->Arg(4096)->Arg(kNames);
BENCHMARK_CAPTURE(ToIds, known, kFirstNodeId)->Arg(4)->Arg(100'000);
BENCHMARK_CAPTURE(ToIds, unknown, kFirstNodeId + kNames)->Arg(4)->Arg(100'000);

}  // namespace
}  // namespace hopgraph
