#include "dictionary/dictionary.h"

#include <atomic>
#include <random>
#include <thread>

#include "dictionary/cached_names.h"
#include "dictionary/name_index.h"
#include "dictionary/name_pages.h"
#include "status_matchers.h"
#include "temporary_folder.h"

namespace hopgraph {
namespace {

constexpr NodeId kNoLimit = UINT64_MAX;

Column NamesOf(const std::vector<std::string>& names) {
  Column column;
  for (const std::string& name : names) column.Append(column.arena().Make(Kind::kName, name));
  return column;
}

Column Nodes(Buffer<NodeId> ids) { return {Kind::kNode, std::move(ids)}; }

std::string Iri(NodeId id) {
  return fmt::format("http://example.org/{}{}", id, std::string(id % 997 == 0 ? 70'000 : 0, 'x'));
}

class DictionaryTest : public testing::Test {
 protected:
  void Bind(NodeId first, const std::vector<std::string>& names, Namespace space = 0) {
    kv::Batch batch;
    EXPECT_OK(dictionary_->Bind(space, first, NamesOf(names), batch));
    EXPECT_OK(database_->Write(batch));
  }
  Column ToIds(const std::vector<std::string>& names, NodeId limit = kNoLimit) {
    return Unwrap(dictionary_->ToIds(context_, NamesOf(names), limit));
  }

  TemporaryFolder folder_;
  MemoryBudget budget_{(3 << 20) + (512 << 10)};  // Leaves the caches a few shelves.
  RequestContext context_{budget_};
  std::unique_ptr<kv::Database> database_ = Unwrap(kv::Database::Open(folder_.path(), budget_));
  std::unique_ptr<Dictionary> dictionary_ = Unwrap(Dictionary::Open(*database_, budget_));
};

TEST_F(DictionaryTest, TheHashIsThatOfTheDiskFormat) {
  EXPECT_EQ(StableNameHash(""), 0x2d06'8005'38d3'94c2);
}

TEST_F(DictionaryTest, TranslatesBothWaysWhileTheCachesAreEvicted) {
  std::mt19937_64 random(1);
  std::vector<NodeId> bound;
  NodeId next = kFirstNodeId;
  for (int round = 0; round < 120; ++round) {
    next += random() % 4 == 0 ? random() % 20'000 : 0;
    std::vector<std::string> fresh(random() % 2 == 0 ? 1 : 1 + random() % 600);
    for (std::string& name : fresh) name = Iri(bound.emplace_back(next++));
    ASSERT_EQ(ToIds({fresh[0]}), NamesOf({fresh[0]}));
    Bind(next - fresh.size(), fresh);

    Buffer<NodeId> ids = {next - 1, next - 1};
    for (int i = 0; i < 20; ++i) ids.push_back(bound[random() % bound.size()]);
    std::vector<std::string> names;
    for (const NodeId id : ids) names.push_back(Iri(id));
    ASSERT_EQ(Unwrap(dictionary_->ToNames(context_, Nodes(ids))), NamesOf(names));
    ASSERT_EQ(ToIds(names), Nodes(ids));
    ASSERT_LE(budget_.reserved() + budget_.cached(), budget_.limit());
  }
  EXPECT_GT(budget_.evictions(), 0);
}

TEST_F(DictionaryTest, ASegmentMayNotRunPastItsPage) {
  kv::Batch batch;
  SegmentEncoder last(kDefaultNamespace, kIdsPerPage - 1);
  ASSERT_OK(last.Add("x:a", [&](std::string_view key, std::string_view segment) {
    batch.Put(key, fmt::format("{0}{0}", segment));
    return OkStatus();
  }));
  ASSERT_OK(database_->Write(batch));
  const auto visit = [](NodeId id, std::string_view /*name*/) { EXPECT_EQ(id, kIdsPerPage - 1); };
  EXPECT_EQ(ReadNamePage(*database_, kDefaultNamespace, 0, visit),
            DataLoss("the name of node 256 is damaged"));
}

TEST_F(DictionaryTest, OtherTermsPassThrough) {
  Bind(16, {"a:a"});
  Column names = NamesOf({"a:a", "a:unknown"});
  names.Append(Term());
  names.Append(Term::Integer(16));
  names.Append(names.arena().Make(Kind::kString, "a:a"));
  Column ids = names;
  ids.Set(0, Term::Node(16));
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(Unwrap(dictionary_->ToIds(context_, names, kNoLimit)), ids);
    EXPECT_EQ(Unwrap(dictionary_->ToNames(context_, ids)), names);
  }
}

TEST_F(DictionaryTest, BindingsAreLimitedByIdAndNamespace) {
  Bind(16, {"a:a"});
  Bind(17, {"a:a"}, /*space=*/1);
  EXPECT_EQ(ToIds({"a:a"}, 17), Nodes({16}));
  EXPECT_EQ(ToIds({"a:a"}, 16), NamesOf({"a:a"}));
  RequestContext other(budget_, RequestContext::Clock::time_point::max(), 1);
  EXPECT_EQ(Unwrap(dictionary_->ToIds(other, NamesOf({"a:a"}), kNoLimit)), Nodes({17}));
  EXPECT_EQ(dictionary_->ToNames(other, Nodes({16, 17})).status(), NotFound("node 16 has no name"));
}

TEST_F(DictionaryTest, BlankNodesAreFoundByLabelAndShownById) {
  Bind(16, {"_:x", "_:b16"});
  EXPECT_EQ(Unwrap(dictionary_->ToNames(context_, Nodes({16, 17}))), NamesOf({"_:b16", "_:b17"}));
  EXPECT_EQ(ToIds({"_:x", "_:b16"}), Nodes({16, 17}));
}

TEST_F(DictionaryTest, AMatchingHashIsNotEnough) {
  Bind(16, {"a:a", "a:b"});
  kv::Batch collisions;
  NameIndex::Add(0, 16, NamesOf({"a:b", "a:unknown"}), collisions);
  ASSERT_OK(database_->Write(collisions));
  Column expected = NamesOf({"a:b", "a:unknown"});
  expected.Set(0, Term::Node(17));
  EXPECT_EQ(ToIds({"a:b", "a:unknown"}), expected);
}

TEST_F(DictionaryTest, ReadersSeeEachBindingOnceItIsWritten) {
  constexpr NodeId kLast = 900;
  Bind(16, {Iri(16)});
  std::atomic<NodeId> newest = 16;
  const auto read = [&] {
    for (NodeId id = 0; id != kLast;) {
      id = newest;
      ASSERT_EQ(Unwrap(dictionary_->ToNames(context_, Nodes({id}))), NamesOf({Iri(id)}));
      ASSERT_EQ(ToIds({Iri(id)}), Nodes({id}));
    }
  };
  const std::jthread first(read);
  const std::jthread second(read);
  for (NodeId id = 17; id <= kLast; newest = id++) Bind(id, {Iri(id)});
}

// Records the sizes of the calls that it passes on.
struct CountingNames final : Names {
  explicit CountingNames(Names& names) : source(names) {}

  StatusOr<Column> ToIds(RequestContext& context, const Column& terms, NodeId limit) override {
    calls.push_back(terms.size());
    return source.ToIds(context, terms, limit);
  }
  StatusOr<Column> ToNames(RequestContext& context, const Column& terms) override {
    calls.push_back(terms.size());
    return source.ToNames(context, terms);
  }

  Names& source;
  std::vector<size_t> calls;
};

TEST_F(DictionaryTest, CachedNamesAskOnceForTheDistinctMisses) {
  Bind(16, {"a:a", "a:b", "a:c"});
  CountingNames source(*dictionary_);
  MemoryBudget budget(64 << 20);
  const auto cached = MakeCachedNames(source, budget);
  for (const Column& ids : {Nodes({17, 16, 17}), Nodes({16, 18}), Nodes({18, 17})}) {
    const Column names = Unwrap(cached->ToNames(context_, ids));
    EXPECT_EQ(names, Unwrap(dictionary_->ToNames(context_, ids)));
    EXPECT_EQ(Unwrap(cached->ToIds(context_, names, 19)), ids);
  }
  EXPECT_EQ(source.calls, (std::vector<size_t>{2, 2, 1, 1}));

  EXPECT_EQ(Unwrap(cached->ToIds(context_, NamesOf({"a:d"}), 19)), NamesOf({"a:d"}));
  Bind(19, {"a:d"});
  EXPECT_EQ(Unwrap(cached->ToIds(context_, NamesOf({"a:d"}), 20)), Nodes({19}));
  EXPECT_EQ(Unwrap(cached->ToIds(context_, NamesOf({"a:d"}), 19)), NamesOf({"a:d"}));
}

}  // namespace
}  // namespace hopgraph
