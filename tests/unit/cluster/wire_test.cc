#include "cluster/wire.h"

#include <gtest/gtest.h>

namespace hopgraph {
namespace {

TEST(WireTest, RefusesQuantilesThatWouldOutliveTheirText) {
  const OwnedTerm text(Kind::kString, "a");
  TabletStatistics statistics;
  statistics.families[0].quantiles = {Term::Integer(1)};
  EXPECT_TRUE(UnpackStatistics(Pack(statistics)).ok());
  statistics.families[0].quantiles.push_back(text.get());
  EXPECT_TRUE(absl::IsDataLoss(UnpackStatistics(Pack(statistics)).status()));
}

}  // namespace
}  // namespace hopgraph
