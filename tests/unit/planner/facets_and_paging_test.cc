// Plans that only DQL emits, run on a store and held to a list of edges.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <random>

#include "planner/run_query.h"
#include "status_matchers.h"
#include "storage/store.h"
#include "temporary_folder.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

using Row = std::vector<Term>;
using Rows = std::vector<Row>;

constexpr NodeId kFriend = 20;
constexpr NodeId kAge = 21;
constexpr Var kS = 0;
constexpr Var kO = 1;
constexpr Var kX = 2;
constexpr Var kP = 3;

Term Person(Uid uid) { return Term::Node(NodeOfUid(uid)); }
OwnedTerm Constant(NodeId node) { return OwnedTerm(Term::Node(node)); }

TriplePattern WithFacets(Operand subject, Operand predicate, Operand object) {
  return {std::move(subject),
          std::move(predicate),
          std::move(object),
          {.type = GraphScope::Type::kFacets, .name = kX}};
}

// One server, whose nodes have no names.
class FacetsAndPagingTest : public testing::Test, DataSource, TabletMap, Names {
 protected:
  FacetsAndPagingTest() {
    std::mt19937_64 random(1);
    // The first person is a hub in both directions.
    const auto person = [&] { return Person(random() % 4 == 0 ? 1 : 1 + random() % 300); };
    while (facets_.size() < 6000) {
      facets_[{person(), person()}] =
          random() % 3 == 0 ? Term() : arena_.Make(Kind::kString, std::to_string(random() % 50));
    }
    EdgeChanges friends;
    for (const auto& [edge, facets] : facets_) {
      friends.subjects.Append(edge.first);
      friends.objects.Append(edge.second);
      friends.facets.Append(facets);
    }
    EdgeChanges ages;
    for (Uid uid = 1; uid <= 300; ++uid) {
      if (random() % 2 == 0) continue;
      ages.subjects.Append(Person(uid));
      ages.objects.Append(ages_[Person(uid)] = Term::Integer(static_cast<int64_t>(random() % 40)));
    }
    WriteSet writes;
    writes.tablets[kFriend] = std::move(friends).Sorted();
    writes.tablets[kAge] = std::move(ages).Sorted();
    kv::Batch batch;
    EXPECT_OK(store_->Apply(kDefaultNamespace, 1, writes));
    EXPECT_OK(store_->Write(batch));
    EXPECT_OK(store_->Fold());
    view_ = store_->View(kDefaultNamespace, 1);
  }

  Rows Run(std::vector<Clause> clauses, std::vector<Var> outputs, bool optimize = true) {
    const Query query{{std::move(clauses)}, std::move(outputs), {"s", "o", "x", "p"}};
    RequestContext context(budget_);
    Rows rows;
    std::mutex mutex;
    EXPECT_OK(RunQuery(context, *this, *this, query, {.optimize = optimize},
                       [&](std::span<const Column* const> columns, size_t count) {
                         const std::lock_guard lock(mutex);
                         for (size_t i = 0; i < count; ++i) {
                           Row& row = rows.emplace_back();
                           for (const Column* column : columns)
                             row.push_back(arena_.Copy((*column)[i]));
                         }
                         return OkStatus();
                       }));
    return rows;
  }

  TextArena arena_;
  std::map<std::pair<Term, Term>, Term> facets_;
  std::map<Term, Term> ages_;

 private:
  Names& names() override { return *this; }
  NodeId id_limit() const override { return kAge + 1; }
  const StoreView* LocalView(ServerId) override { return view_.get(); }
  StatusOr<std::unique_ptr<HopCall>> StartHop(ServerId, std::span<const NodeId>) override {
    return Internal("the only server is local");
  }
  StatusOr<std::vector<TabletInfo>> Describe(std::span<const NodeId> predicates) override {
    std::vector<TabletInfo> tablets;
    for (const NodeId predicate : predicates) {
      tablets.push_back({1, Unwrap(store_->Statistics(kDefaultNamespace, predicate))});
    }
    return tablets;
  }
  std::vector<ServerId> Servers() const override { return {1}; }
  std::string ServerName(ServerId) const override { return "local"; }
  StatusOr<Column> ToNames(RequestContext&, const Column&) override { return Internal("no names"); }
  StatusOr<Column> ToIds(RequestContext&, const Column&, NodeId) override {
    return Internal("no names");
  }

  TemporaryFolder folder_;
  MemoryBudget budget_{256 << 20};
  std::unique_ptr<kv::Database> database_ = Unwrap(kv::Database::Open(folder_.path(), budget_));
  std::unique_ptr<Store> store_ = Unwrap(Store::Open(*database_, budget_, {.block_entries = 32}));
  std::unique_ptr<StoreView> view_;
};

TEST_F(FacetsAndPagingTest, MatchesFacetsFromEitherEnd) {
  Values people{.columns = {Column()}, .rows = 100};
  for (Uid uid = 1; uid <= people.rows; ++uid) people.columns[0].Append(Person(uid));
  const auto given = [&](Var variable) {
    Values values = people;
    values.variables = {variable};
    return values;
  };
  const TriplePattern facets = WithFacets(kS, Constant(kFriend), kO);
  const TriplePattern edges{kS, Constant(kFriend), kO};
  const struct {
    const char* name;
    std::vector<Clause> clauses;
    Uid last_subject = 300;
    Uid last_object = 300;
    bool optional = false;
  } cases[] = {
      {"scan", {facets}},
      {"any predicate", {WithFacets(kS, kP, kO)}},
      {"by subject", {given(kS), facets}, 100},
      {"by object", {given(kO), Optional{{{facets}}}}, 300, 100},
      {"by object, any predicate", {given(kO), Optional{{{WithFacets(kS, kP, kO)}}}}, 300, 100},
      {"by both", {edges, Optional{{{facets}}}}, 300, 300, true},
  };
  for (const auto& c : cases) {
    Rows expected;
    for (const auto& [edge, packed] : facets_) {
      if (edge.first <= Person(c.last_subject) && edge.second <= Person(c.last_object) &&
          (c.optional || packed.bound())) {
        expected.push_back({edge.first, edge.second, packed});
      }
    }
    for (const bool optimize : {true, false}) {
      Rows rows = Run(c.clauses, {kS, kO, kX}, optimize);
      std::ranges::sort(rows);
      EXPECT_TRUE(rows == expected) << c.name << ", optimize " << optimize;
    }
  }
}

TEST_F(FacetsAndPagingTest, PagesForEachParentWithUnboundLast) {
  for (const bool descending : {false, true}) {
    const auto before = [&](const Row& a, const Row& b) {
      if (!a[1].bound() || !b[1].bound()) return a[1].bound();
      return descending ? a[1] > b[1] : a[1] < b[1];
    };
    Rows all;
    for (const auto& [edge, packed] : facets_) all.push_back({edge.first, ages_[edge.second]});
    std::ranges::stable_sort(all, before);
    for (const auto& [offset, limit] : {std::pair(0, 0), {0, 1}, {2, 7}, {5, 1000}}) {
      Rows expected;
      std::map<Term, int> seen;
      for (const Row& row : all) {
        const int place = seen[row[0]]++;
        if (place >= offset && place < offset + limit) expected.push_back(row);
      }
      Rows rows = Run({TriplePattern{kS, Constant(kFriend), kO},
                       Optional{{{TriplePattern{kO, Constant(kAge), kX}}}},
                       Sort{{{kX, descending, /*unbound_last=*/true}}},
                       Slice{static_cast<uint64_t>(offset), limit, {kS}}},
                      {kS, kX});
      EXPECT_TRUE(std::ranges::is_sorted(rows, before));
      std::ranges::sort(rows);
      std::ranges::sort(expected);
      EXPECT_TRUE(rows == expected) << descending << " " << offset << " " << limit;
    }
  }
}

TEST_F(FacetsAndPagingTest, PagesMoreRowsThanTheSortKeeps) {
  Values numbers{.variables = {kX}, .columns = {Column()}, .rows = 400};
  for (int64_t i = 0; i < 400; ++i) numbers.columns[0].Append(Term::Integer(i * 7 % 400));
  Rows expected;
  for (const auto& [edge, packed] : facets_) {
    expected.push_back({edge.first, edge.second, Term::Integer(398)});
  }
  Rows rows = Run({TriplePattern{kS, Constant(kFriend), kO}, numbers,
                   Sort{{{kX, /*descending=*/true}}}, Slice{1, 1, {kS, kO}}},
                  {kS, kO, kX});
  std::ranges::sort(rows);
  EXPECT_TRUE(rows == expected);
}

}  // namespace
}  // namespace hopgraph
