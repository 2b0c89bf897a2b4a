#include "txn/free_uids.h"

#include <gtest/gtest.h>

#include <random>

namespace hopgraph {
namespace {

TEST(FreeUidsTest, StartsAtOneAndGoesOnAboveSmallChosenUids) {
  FreeUids free;
  EXPECT_EQ(free.Take(3), 1U);
  EXPECT_FALSE(free.Remove(2));
  EXPECT_TRUE(free.Remove(100));
  EXPECT_TRUE(free.Remove(uint64_t{1} << 60));
  EXPECT_EQ(free.Take(1), 101U);
}

TEST(FreeUidsTest, StaysSmallAndDenseAmongHashes) {
  FreeUids free;
  std::mt19937_64 random(1);
  int hits = 0;
  for (int i = 0; i < 200'000; ++i) hits += free.Remove(random()) ? 1 : 0;
  EXPECT_LT(hits, 500);  // Only these can cost a log record.
  random.seed(1);
  for (int i = 0; i < 200'000; ++i) ASSERT_FALSE(free.Overlaps(random(), 1));
  EXPECT_EQ(free.Take(uint64_t{1} << 32), 1U);
}

TEST(FreeUidsTest, OutlastsChosenUidsThatHalveTheFirstRun) {
  FreeUids free;
  for (int bit = 63; bit >= 0; --bit) free.Remove(uint64_t{1} << bit);
  EXPECT_TRUE(free.Take(uint64_t{1} << 40).has_value());
}

}  // namespace
}  // namespace hopgraph
