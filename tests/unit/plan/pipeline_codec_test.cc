#include "plan/pipeline_codec.h"

#include "status_matchers.h"

namespace hopgraph {
namespace {

TEST(PipelineCodecTest, RefusesASizeBeforeAllocatingForIt) {
  std::string bytes = EncodePipeline({{Step{Compact{}}}});
  ASSERT_OK(DecodePipeline(bytes));
  bytes[3] = 0x7f;  // In the number of steps.
  EXPECT_EQ(DecodePipeline(bytes).status(),
            DataLoss("unreadable plan fragment: a list is longer than the message"));
}

TEST(PipelineCodecTest, RefusesAFlagOtherThanZeroOrOne) {
  std::string bytes = EncodePipeline({{Step{Branches{.overlap = true}}}});
  *std::ranges::mismatch(bytes, EncodePipeline({{Step{Branches{}}}})).in1 = 2;
  EXPECT_EQ(DecodePipeline(bytes).status(),
            DataLoss("unreadable plan fragment: a flag is neither true nor false"));
}

}  // namespace
}  // namespace hopgraph
