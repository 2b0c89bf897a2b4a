// Replacing single values, and building a token index.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <random>
#include <thread>

#include "per_item.h"
#include "storage/store.h"
#include "temporary_folder.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

constexpr NodeId kName = 20;
constexpr Uid kNamedSubjects = 500'000;

// A store in which every subject has one value of three words.
class NameStore {
 public:
  NameStore() {
    for (Uid uid = 1; uid <= kNamedSubjects;) {
      EdgeChanges changes;
      while (changes.subjects.size() < 10'000) AddName(uid++, changes);
      Commit(std::move(changes));
    }
    HG_CHECK(store_->Fold().ok());
  }

  void Replace(size_t subjects) {
    EdgeChanges changes;
    while (changes.subjects.size() < subjects) AddName(1 + random_() % kNamedSubjects, changes);
    changes.cleared = {changes.subjects, Column::Repeat({}, subjects)};
    Commit(std::move(changes));
  }

  void BuildIndex(Tokenizer tokenizer) {
    kv::Batch batch;
    HG_CHECK(store_->SetIndexes(kDefaultNamespace, ++at_, kName, {&tokenizer, 1}).ok());
    HG_CHECK(store_->Write(batch).ok());
    while (!store_->IndexBuilds()[0].complete) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    HG_CHECK(store_->Fold().ok());
  }

 private:
  void AddName(Uid uid, EdgeChanges& changes) {
    const std::string name =
        fmt::format("a{} b{} c{}", random_() % 100, random_() % 10'000, random_() % 100'000);
    changes.subjects.Append(Term::Node(NodeOfUid(uid)));
    changes.objects.Append(changes.objects.arena().Make(Kind::kString, name));
  }

  void Commit(EdgeChanges changes) {
    WriteSet writes;
    writes.tablets[kName] = std::move(changes).Sorted();
    kv::Batch batch;
    HG_CHECK(store_->Apply(kDefaultNamespace, ++at_, writes).ok());
    HG_CHECK(store_->Write(batch).ok());
  }

  TemporaryFolder folder_;
  MemoryBudget budget_{size_t{2} << 30};
  std::unique_ptr<kv::Database> database_ = kv::Database::Open(folder_.path(), budget_).value();
  std::unique_ptr<Store> store_ = Store::Open(*database_, budget_).value();
  std::mt19937_64 random_{1};
  Timestamp at_ = 0;
};

// An item is a value.
void ReplaceValues(benchmark::State& state) {
  NameStore store;
  if (state.range(1) != 0) store.BuildIndex(Tokenizer::kTerm);
  for ([[maybe_unused]] auto iteration : state) store.Replace(state.range(0));
  ReportTimePerItem(state, state.range(0));
}

void BuildIndex(benchmark::State& state, Tokenizer tokenizer) {
  NameStore store;
  for ([[maybe_unused]] auto iteration : state) store.BuildIndex(tokenizer);
  ReportTimePerItem(state, kNamedSubjects);
}

BENCHMARK(ReplaceValues)
    ->ArgNames({"values", "indexed"})
    ->ArgsProduct({{1}, {0, 1}})
    ->Iterations(30'000)
    ->UseRealTime();
BENCHMARK(ReplaceValues)
    ->ArgNames({"values", "indexed"})
    ->ArgsProduct({{1000}, {0, 1}})
    ->Iterations(200)
    ->UseRealTime();
BENCHMARK_CAPTURE(BuildIndex, term, Tokenizer::kTerm)->Iterations(1)->UseRealTime();
BENCHMARK_CAPTURE(BuildIndex, trigram, Tokenizer::kTrigram)->Iterations(1)->UseRealTime();

}  // namespace
}  // namespace hopgraph
