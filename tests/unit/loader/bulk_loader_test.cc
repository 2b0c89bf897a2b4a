#include "loader/bulk_loader.h"

#include <gmock/gmock.h>

#include <array>
#include <map>
#include <random>
#include <set>

#include "base/parallel.h"
#include "cluster/seed.h"
#include "dictionary/dictionary.h"
#include "postings/entries.h"
#include "status_matchers.h"
#include "storage/index_key.h"
#include "storage/store.h"
#include "temporary_folder.h"

namespace hopgraph {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

// A loaded data folder, opened for reading.
struct LoadedStore {
  explicit LoadedStore(const std::filesystem::path& data)
      : database(Unwrap(kv::Database::Open(StoreFolder(data), budget))) {}

  Column Ids(const Column& names) { return Unwrap(dictionary->ToIds(context, names, UINT64_MAX)); }

  std::vector<Entry> Read(NodeId predicate, Family family) {
    std::vector<Entry> entries;
    const auto reader = Unwrap(view->Read(predicate, family));
    for (size_t index = 0; index < reader->block_count(); ++index) {
      const Entries block = Flatten(*blocks.emplace_back(Unwrap(reader->BlockAt(index))));
      for (size_t row = 0; row < block.size(); ++row) entries.push_back(block[row]);
    }
    return entries;
  }

  MemoryBudget budget{1024 * kMiB};
  RequestContext context{budget};
  std::unique_ptr<kv::Database> database;
  std::unique_ptr<Dictionary> dictionary = Unwrap(Dictionary::Open(*database, budget));
  std::unique_ptr<Store> store = Unwrap(Store::Open(*database, budget));
  std::unique_ptr<StoreView> view = store->View(kDefaultNamespace, 0);
  std::vector<std::shared_ptr<const ListBatch>> blocks;
};

class BulkLoaderTest : public testing::Test {
 protected:
  Term Name(std::string_view name) { return arena_.Make(Kind::kName, name); }
  Term Name(std::string_view kind, uint64_t number) {
    return Name(fmt::format("http://example.org/a/long/path/{}/{}", kind, number));
  }
  Column NamesOf(std::initializer_list<std::string_view> names) {
    Column column;
    for (const std::string_view name : names) column.Append(Name(name));
    return column;
  }

  Quads RandomQuads(size_t count) {
    std::mt19937_64 random(1);
    Quads quads;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t value = random() % 300;
      const std::string text = std::to_string(value) + std::string(value % 10 == 0 ? 900 : 0, 'x');
      const Term objects[] = {Name("node", random() % count), Name("node", value),
                              Term::Integer(static_cast<int64_t>(value) - 100),
                              arena_.Make(Kind::kString, text),
                              arena_.Make(Kind::kLangString, text, "en")};
      const Term subject = Name("node", random() % (random() % 2 == 0 ? 3 : count));
      const Term predicate = Name("p", random() % 3 == 0 ? random() % 90 : 0);
      const Term graph = random() % 4 == 0 ? Name("node", random() % 20) : Term();
      quads.Append(subject, predicate, objects[random() % 5], graph);
    }
    return quads;
  }

  uint64_t Load(const Quads& quads, size_t memory = 256 * kMiB) {
    constexpr size_t kBatch = 1000;
    MemoryBudget budget(memory);
    const auto loader = Unwrap(BulkLoader::Open(data_, budget));
    EXPECT_OK(ParallelFor((quads.size() + kBatch - 1) / kBatch, [&](size_t batch) {
      const size_t begin = batch * kBatch;
      const size_t end = std::min(begin + kBatch, quads.size());
      return loader->Add({quads.subjects.Slice(begin, end), quads.predicates.Slice(begin, end),
                          quads.objects.Slice(begin, end), quads.graphs.Slice(begin, end)});
    }));
    double last = 0;
    const uint64_t count =
        Unwrap(loader->Finish([&](std::string_view, double fraction) { last = fraction; }));
    EXPECT_EQ(last, quads.empty() ? 0 : 1);
    return count;
  }

  void ExpectLoadsAsTheModel(const Quads& quads, size_t memory) {
    const uint64_t count = Load(quads, memory);
    LoadedStore loaded(data_);
    const Quads ids = {loaded.Ids(quads.subjects), loaded.Ids(quads.predicates),
                       loaded.Ids(quads.objects), loaded.Ids(quads.graphs)};
    ASSERT_EQ(ids.objects.kinds() & KindBit(Kind::kName), 0);
    ASSERT_EQ(Unwrap(loaded.dictionary->ToNames(loaded.context, ids.objects)), quads.objects);

    std::map<NodeId, std::array<std::set<Entry>, kFamilyCount>> model;
    const auto add = [&](NodeId predicate, Term subject, Term object, Term graph) {
      auto& families = model[predicate];
      const size_t forward = graph.bound() ? 2 : 0;
      families[forward + 1].insert({IndexKey(object, arena_), subject, graph});
      if (graph.bound()) families[4].insert({graph, subject, object});
      return families[forward].insert({subject, object, graph}).second;
    };
    uint64_t distinct = 0;
    for (size_t row = 0; row < ids.size(); ++row) {
      const Term graph = ids.graphs[row];
      distinct += add(ids.predicates[row].payload, ids.subjects[row], ids.objects[row], graph);
      if (graph.bound()) add(kGraphRegistry, graph, Term::Boolean(true), Term());
    }
    EXPECT_EQ(count, distinct);
    EXPECT_EQ(Unwrap(loaded.view->Predicates()).size(), model.size() - 1);
    for (const auto& [predicate, families] : model) {
      for (size_t family = 0; family < kFamilyCount; ++family) {
        ASSERT_TRUE(std::ranges::equal(loaded.Read(predicate, Family(family)), families[family]))
            << "predicate " << predicate << ", family " << family;
      }
    }
  }

  TemporaryFolder folder_;
  const std::filesystem::path data_ = folder_.path() / "data";
  MemoryBudget budget_{64 * kMiB};
  TextArena arena_;
};

TEST_F(BulkLoaderTest, MatchesTheModelInMemory) {
  ExpectLoadsAsTheModel(RandomQuads(10'000), 256 * kMiB);
}

TEST_F(BulkLoaderTest, MatchesTheModelWhenEverythingSpills) {
  ExpectLoadsAsTheModel(RandomQuads(100'000), 12 * kMiB);
}

TEST_F(BulkLoaderTest, NumbersNodesByPredicateSetAndThenByName) {
  Quads quads;
  for (const char* subject : {"a:d", "a:b"}) quads.Append(Name(subject), Name("p:x"), Name("a:o"));
  for (const char* subject : {"a:c", "_:z", "a:a"}) {
    quads.Append(Name(subject), Name("p:y"), Name("a:o"));
  }
  EXPECT_EQ(Load(quads), 5);
  LoadedStore loaded(data_);
  const Column ids(Kind::kNode, {16, 17, 18, 19, 20, 21, 22, 23});
  EXPECT_EQ(Unwrap(loaded.dictionary->ToNames(loaded.context, ids)),
            NamesOf({"a:o", "p:x", "p:y", "a:b", "a:d", "_:b21", "a:a", "a:c"}));
}

TEST_F(BulkLoaderTest, TakesAHundredThousandPredicatesInFewFiles) {
  constexpr size_t kCount = 100'000;
  Quads quads;
  for (size_t i = 0; i < kCount; ++i) {
    quads.Append(Name("node", i % 1000), Name("p", i), Term::Signed(Kind::kLong, 7));
  }
  EXPECT_EQ(Load(quads, 128 * kMiB), kCount);
  EXPECT_LT(std::ranges::distance(std::filesystem::directory_iterator(StoreFolder(data_))), 50);
  LoadedStore loaded(data_);
  EXPECT_EQ(Unwrap(loaded.view->Predicates()).size(), kCount);
  const Column subjects = loaded.Ids(quads.subjects);
  const Column predicates = loaded.Ids(quads.predicates);
  for (size_t row = 0; row < kCount; row += 997) {
    EXPECT_EQ(loaded.Read(predicates[row].payload, Family::kReverse),
              (std::vector<Entry>{{quads.objects[row], subjects[row]}}));
  }
}

TEST_F(BulkLoaderTest, AFolderIsFreshUntilALoadPutsSomethingInIt) {
  EXPECT_EQ(Load({}), 0);
  ASSERT_OK(Unwrap(BulkLoader::Open(data_, budget_))->Add(RandomQuads(10)));
  EXPECT_EQ(Load(RandomQuads(1)), 1);
  EXPECT_EQ(Unwrap(BulkLoader::Open(data_, budget_)), nullptr);
}

TEST_F(BulkLoaderTest, RefusesAFolderInUse) {
  const auto first = Unwrap(BulkLoader::Open(data_, budget_));
  EXPECT_TRUE(absl::IsFailedPrecondition(BulkLoader::Open(data_, budget_).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(kv::Database::Open(StoreFolder(data_), budget_).status()));
  ASSERT_OK(first->Add(RandomQuads(1)));
  EXPECT_EQ(Unwrap(first->Finish({})), 1);
}

TEST_F(BulkLoaderTest, NeverPublishesAfterAFailedAdd) {
  const auto loader = Unwrap(BulkLoader::Open(data_, budget_));
  ASSERT_OK(loader->Add(RandomQuads(10)));
  Quads bad;
  bad.Append(Term::Integer(1), Name("a:p"), Name("a:o"));
  EXPECT_TRUE(absl::IsInvalidArgument(loader->Add(bad)));
  EXPECT_TRUE(absl::IsInvalidArgument(loader->Finish({}).status()));
}

TEST_F(BulkLoaderTest, ALoadCutShortLeavesNothingBehind) {
  // A copy of the folder taken in mid-load is what a kill at that moment would leave.
  const auto original = folder_.path() / "original";
  const auto loader = Unwrap(BulkLoader::Open(original, budget_));
  ASSERT_OK(loader->Add(RandomQuads(100)));
  ASSERT_OK(loader->Finish([&](std::string_view phase, double fraction) {
    if (phase != "building tablets" || fraction > 0) return;
    std::filesystem::copy(original, data_, std::filesystem::copy_options::recursive);
  }));
  const auto scratch = StoreFolder(data_) / "loading";
  ASSERT_FALSE(std::filesystem::is_empty(scratch));
  EXPECT_THAT(Unwrap(LoadedStore(data_).view->Predicates()), testing::IsEmpty());
  ExpectLoadsAsTheModel(RandomQuads(50), 64 * kMiB);
  EXPECT_FALSE(std::filesystem::exists(scratch));
}

}  // namespace
}  // namespace hopgraph
