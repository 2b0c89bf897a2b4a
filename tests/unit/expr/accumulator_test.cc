#include "expr/accumulator.h"

#include "fixture.h"

namespace hopgraph {
namespace {

using enum AggregateOp;

class AccumulatorTest : public QueryTest {
 protected:
  std::unique_ptr<Accumulator> Make(const Aggregate& aggregate, size_t groups) {
    auto accumulator = Accumulator::Make(aggregate, context_);
    accumulator->Resize(groups);
    return accumulator;
  }
};

TEST_F(AccumulatorTest, GivesTheSameAloneAmongGroupsAndMerged) {
  const struct {
    AggregateOp op;
    const char* values;
    const char* result;
    const char* result_when_doubled = result;
  } cases[] = {
      {kCount, "", "0"},
      {kCount, "1 UNDEF 'a'", "2", "4"},
      {kCount, "#16 #17", "2", "4"},
      {kSum, "", "0"},
      {kSum, "1 2 -7", "-4", "-8"},
      {kSum, "9223372036854775807 1", "9223372036854775808", "18446744073709551616"},
      {kSum, "0.1 0.2", "0.3", "0.6"},
      {kSum, "1.5e0 2e0", "3.5e0", "7e0"},
      {kSum, "1 '1.50'^^decimal 0.25", "2.75", "5.5"},
      {kSum, "1 '0.5'^^float", "'1.5'^^float", "'3'^^float"},
      {kSum, "1 UNDEF", "UNDEF"},
      {kSum, "'1' 1", "UNDEF"},
      {kSum, "'0.5'^^dql:bigfloat 1 '1e+30'^^dql:bigfloat",
       "'1000000000000000000000000000001.5'^^dql:bigfloat",
       "'2000000000000000000000000000003'^^dql:bigfloat"},
      {kSum, "'[1,2]'^^dql:float32vector '[3,0.5]'^^dql:float32vector",
       "'[4,2.5]'^^dql:float32vector", "'[8,5]'^^dql:float32vector"},
      {kSum, "'[1,2]'^^dql:float32vector '[3]'^^dql:float32vector", "UNDEF"},
      {kSum, "'[1,2]'^^dql:float32vector 1", "UNDEF"},
      {kAverage, "'[1,2]'^^dql:float32vector '[3,3]'^^dql:float32vector",
       "'[2,2.5]'^^dql:float32vector"},
      {kAverage, "'1'^^dql:bigfloat '2'^^dql:bigfloat", "'1.5'^^dql:bigfloat"},
      {kMax, "'99'^^dql:bigfloat '100'^^dql:bigfloat '-200'^^dql:bigfloat", "'100'^^dql:bigfloat"},
      {kAverage, "", "0"},
      {kAverage, "1 2 2", "1.666666666666666666"},
      {kAverage, "1 2e0", "1.5e0"},
      {kMin, "", "UNDEF"},
      {kMin, "3 -1 2", "-1"},
      {kMin, "3 '02'^^integer 2.5", "'02'^^integer"},
      {kMin, "#16 #17 1", "#17"},
      {kMin, "1 UNDEF", "UNDEF"},
      {kMax, "-1.5e0 2e0 1e0", "2e0"},
      {kMax, "'a' 'c' 'b'", "'c'"},
      {kMax, "#16 <a:a>", "#16"},
      {kMax, "#16 <a:z>", "<a:z>"},
      {kSample, "UNDEF 'a'", "'a'"},
      {kSample, "#16", "#16"},
      {kGroupConcat, "", "''"},
      {kGroupConcat, "'' 'a'@en 1 #16", "',a,1,a:known'", "',,a,a,1,1,a:known,a:known'"},
      {kGroupConcat, "'a' #17", "UNDEF"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.values);
    const Aggregate aggregate{.op = c.op, .separator = ","};
    const size_t rows = ParseColumn(c.values).size();
    for (const uint32_t group : {0, 2}) {
      const auto whole = Make(aggregate, group + 1);
      const auto doubled = Make(aggregate, group + 1);
      const auto merged = Make(aggregate, group + 1);
      {
        const Column values = ParseColumn(c.values);
        ASSERT_OK(whole->Add(Selection(rows, group), &values, {}));
        ASSERT_OK(doubled->Add(Selection(rows, group), &values, Buffer<uint64_t>(rows, 2)));
        for (size_t row = 0; row < rows; ++row) {
          const auto part = Make(aggregate, 1);
          const Column value = values.Slice(row, row + 1);
          ASSERT_OK(part->Add(Selection{0}, &value, {}));
          ASSERT_OK(merged->Merge(*part, Selection{group}));
        }
      }
      EXPECT_EQ(Unwrap(whole->Results(group, group + 1)), ParseColumn(c.result));
      EXPECT_EQ(Unwrap(merged->Results(group, group + 1)), ParseColumn(c.result));
      EXPECT_EQ(Unwrap(doubled->Results(group, group + 1)), ParseColumn(c.result_when_doubled));
    }
  }
}

TEST_F(AccumulatorTest, KeepsGroupsApart) {
  const Column values = ParseColumn("1 10 2 20");
  const std::pair<AggregateOp, const char*> cases[] = {
      {kCount, "2 0 2"}, {kSum, "3 0 30"}, {kMax, "2 UNDEF 20"}, {kGroupConcat, "'12' '' '1020'"}};
  for (const auto& [op, results] : cases) {
    const Aggregate aggregate{.op = op};
    const auto accumulator = Make(aggregate, 3);
    ASSERT_OK(accumulator->Add(Selection{0, 2, 0, 2}, &values, {}));
    EXPECT_EQ(Unwrap(accumulator->Results(0, 3)), ParseColumn(results));
  }
}

TEST_F(AccumulatorTest, RefusesWhatWeightsMakeTooLarge) {
  const Column values = ParseColumn("1 1");
  for (const AggregateOp op : {kCount, kAverage, kGroupConcat}) {
    const Aggregate aggregate{.op = op};
    const Buffer<uint64_t> weights(2, uint64_t{1} << 62);
    EXPECT_EQ(Make(aggregate, 1)->Add(Selection{0, 0}, &values, weights).code(),
              absl::StatusCode::kResourceExhausted);
  }
}

}  // namespace
}  // namespace hopgraph
