#include "catalog/write_set.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "statement_model.h"
#include "status_matchers.h"

namespace hopgraph {
namespace {

// Also checks the order that WriteSet promises.
Update ToUpdate(const WriteSet& writes) {
  Update update{writes.clear_default_graph, writes.clear_named_graphs, writes.clear_registry};
  for (const auto& [predicate, tablet] : writes.tablets) {
    if (tablet.clear_default_graph) update.cleared_predicates.insert(predicate);
    for (size_t row = 0; row < tablet.cleared.size(); ++row) {
      const Statement next{
          predicate, {}, tablet.cleared.subjects[row], tablet.cleared.languages[row]};
      EXPECT_TRUE(update.cleared_subjects.empty() || update.cleared_subjects.back() < next);
      update.cleared_subjects.push_back(next);
    }
    EXPECT_TRUE(tablet.facets.empty() ||
                tablet.facets.size() == tablet.inserted.DefaultGraphSize());
    for (const auto& [from, to] : {std::pair(&tablet.erased, &update.erased),
                                   std::pair(&tablet.inserted, &update.inserted)}) {
      for (size_t row = 0; row < from->size(); ++row) {
        const Statement next{predicate, from->graphs[row], from->subjects[row], from->objects[row]};
        if (from == &tablet.inserted && row < tablet.facets.size())
          next.facets = tablet.facets[row];
        EXPECT_TRUE(to->empty() || to->back() < next);
        to->push_back(next);
      }
    }
  }
  for (const Statement& erased : update.erased) {
    EXPECT_FALSE(std::ranges::binary_search(update.inserted, erased));
  }
  return update;
}

TEST(WriteSetTest, ComposesAndEncodesLikeASet) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    RandomStatements random(seed);
    StatementSet start;
    while (start.size() < 100) start.insert(random.Next());
    StatementSet expected = start;
    WriteSet chained;
    std::vector<WriteSet> steps;
    for (uint64_t left = random.Below(12); left > 0; --left) {
      const Update update = random.NextEdgeUpdate(expected, seed % 20 == 1 ? 3000 : 40);
      update.ApplyTo(expected);
      chained.Then(update.ToWriteSet());
      steps.push_back(update.ToWriteSet());
    }
    std::string bytes;
    EncodeWriteSet(chained, bytes);
    ByteReader in(bytes);
    for (const WriteSet& writes :
         {chained, WriteSet::Sequence(std::move(steps)), Unwrap(DecodeWriteSet(in))}) {
      StatementSet actual = start;
      ToUpdate(writes).ApplyTo(actual);
      EXPECT_TRUE(actual == expected);
      EXPECT_TRUE(std::ranges::equal(actual, expected, {}, &Statement::facets, &Statement::facets));
    }
    EXPECT_TRUE(in.rest().empty());
  }
}

TEST(WriteSetTest, RefusesEveryTruncation) {
  RandomStatements random(1);
  TextArena arena;
  const Statement edge{20, {}, random.Node(), random.Node(), arena.Make(Kind::kString, "facets")};
  const Update update{.erased = {random.Next()},
                      .inserted = {random.Next(), edge},
                      .cleared_subjects = {{20, {}, random.Node(), {}}}};
  std::string bytes;
  EncodeWriteSet(update.ToWriteSet(), bytes);
  for (size_t size = 0; size < bytes.size(); ++size) {
    ByteReader in(std::string_view(bytes).substr(0, size));
    EXPECT_TRUE(absl::IsDataLoss(DecodeWriteSet(in).status())) << size;
  }
}

}  // namespace
}  // namespace hopgraph
