#include "storage/block.h"

#include "postings/entries.h"
#include "status_matchers.h"
#include "term/column_codec.h"
#include "term/integer_packing.h"

namespace hopgraph::storage {
namespace {

// A block of two targets.
std::string BlockBytes(Buffer<NodeId> keys, const Buffer<uint64_t>& sizes) {
  std::string bytes(1, '\0');
  EncodeColumn({Kind::kNode, std::move(keys)}, bytes);
  PackIntegers(sizes, bytes);
  EncodeColumn({Kind::kNode, {30, 31}}, bytes);
  EncodeColumn({}, bytes);
  return bytes;
}

TEST(BlockTest, RefusesWhatWouldLeadASearchOutOfBounds) {
  ASSERT_OK(DecodeBlock(BlockBytes({20, 25}, {1, 1}), 0));
  for (const std::string& bytes : {BlockBytes({25, 20}, {1, 1}), BlockBytes({20, 20}, {1, 1}),
                                   BlockBytes({20, 25}, {2, 0}), BlockBytes({20, 25}, {3, ~0UL})}) {
    EXPECT_EQ(DecodeBlock(bytes, 0).status().code(), absl::StatusCode::kDataLoss);
  }
}

TEST(BlockTest, RefusesAdditionsWithOtherColumns) {
  const Column node(Kind::kNode, {22});
  std::string bytes = BlockBytes({20, 25}, {1, 1});
  EncodeEntries({node, node}, bytes);
  EncodeEntries({node, node, node}, bytes);
  EXPECT_EQ(Unwrap(DecodeBlock(bytes, 1))->targets.size(), 3);
  EXPECT_EQ(DecodeBlock(bytes, 2).status(), DataLoss("the block's additions have other columns"));
}

}  // namespace
}  // namespace hopgraph::storage
