#include "expr/ordering.h"

#include <algorithm>

#include "expr/value.h"
#include "fixture.h"

namespace hopgraph {
namespace {

bool Holds(Op op, Term a, Term b) {
  return Compare(op, expr::Value(a), expr::Value(b)) == expr::Truth::kTrue;
}

TEST(OrderingTest, PutsUnboundThenBlankNodesThenIrisThenLiterals) {
  const Column terms =
      ParseColumn("UNDEF _:z <A:a> <a:a> -1e0 '02'^^integer 10 'B' 'a' 'b'@en 'c'");
  for (size_t i = 1; i < terms.size(); ++i) {
    EXPECT_TRUE(CompareForOrder(terms[i - 1], terms[i]) < 0) << i;
  }
}

// An order that agrees with a numbering is a strict weak order.
TEST(OrderingTest, AgreesWithRanksAndWithLess) {
  MemoryBudget budget(1 << 20);
  for (const Column& terms : {AwkwardTerms(), ParseColumn("0e0 -0e0 'NaN'^^double -1e0 2e0"),
                              ParseColumn("'b' 'a' 'b' 'é'"), ParseColumn("2 1.5 2e0 <a:b> _:x")}) {
    const Buffer<uint64_t> ranks = Unwrap(OrderRanks(RequestContext(budget), terms));
    for (size_t i = 0; i < terms.size(); ++i) {
      for (size_t j = 0; j < terms.size(); ++j) {
        const auto order = CompareForOrder(terms[i], terms[j]);
        ASSERT_TRUE(order == (ranks[i] <=> ranks[j])) << ToString(terms[i]) << ToString(terms[j]);
        ASSERT_TRUE(order < 0 || !Holds(Op::kLess, terms[i], terms[j]))
            << ToString(terms[i]) << ToString(terms[j]);
      }
    }
  }
}

bool Covers(const std::vector<TermRange>& ranges, Term term) {
  return std::ranges::any_of(
      ranges, [&](const TermRange& r) { return r.low.get() <= term && term <= r.high.get(); });
}

TEST(RangesTest, MissNothingAndAreExactForTypedKinds) {
  const Column& terms = AwkwardTerms();
  for (const Op op : {Op::kEqual, Op::kLess, Op::kLessOrEqual, Op::kGreater, Op::kGreaterOrEqual}) {
    for (size_t i = 0; i < terms.size(); ++i) {
      if (!terms[i].is_literal()) continue;
      const std::vector<TermRange> ranges = RangesSatisfying(op, terms[i]);
      for (size_t r = 0; r < ranges.size(); ++r) {
        ASSERT_LE(ranges[r].low.get(), ranges[r].high.get());
        ASSERT_TRUE(r == 0 || ranges[r - 1].high.get() < ranges[r].low.get());
      }
      for (size_t j = 0; j < terms.size(); ++j) {
        const bool holds = Holds(op, terms[j], terms[i]);
        if (!holds && HasText(terms.kind(j))) continue;
        ASSERT_EQ(Covers(ranges, terms[j]), holds) << ToString(terms[j]) << ToString(terms[i]);
      }
    }
  }
}

TEST(RangesTest, HoldDigestsWhenALongLiteralCouldMatch) {
  const OwnedTerm digest(Kind::kDigest, std::string(20, '\xff'));
  const OwnedTerm long_text(Kind::kString, std::string(65, 'a'));
  EXPECT_TRUE(Covers(RangesSatisfying(Op::kEqual, long_text.get()), digest.get()));
  EXPECT_TRUE(Covers(RangesSatisfying(Op::kLess, ParseTerm("'a'").get()), digest.get()));
  EXPECT_TRUE(Covers(RangesSatisfying(Op::kEqual, Term::Integer(1)), digest.get()));
  EXPECT_FALSE(Covers(RangesSatisfying(Op::kEqual, ParseTerm("'a'").get()), digest.get()));
}

}  // namespace
}  // namespace hopgraph
