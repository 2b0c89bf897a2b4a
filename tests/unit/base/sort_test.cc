#include "base/sort.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "base/interruptible_sort.h"
#include "status_matchers.h"

namespace hopgraph {
namespace {

TEST(SortTest, TextsWithSharedPrefixesRepeatsAndZeros) {
  std::mt19937_64 random(1);
  std::vector<std::string> texts = {""};
  while (texts.size() < 5000) {
    std::string text = texts[random() % texts.size()];
    text.append(random() % 13, "\0a\xff"[random() % 3]);
    texts.push_back(text);
  }
  std::vector<uint32_t> order(texts.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<uint32_t> expected = order;
  const auto text_of = [&](uint32_t item) -> std::string_view { return texts[item]; };
  std::ranges::stable_sort(expected, {}, text_of);
  SortByText(order, text_of);
  EXPECT_EQ(order, expected);
}

TEST(SortTest, PiecesMakeAWhole) {
  MemoryBudget budget(1 << 20);
  const RequestContext request(budget);
  std::vector<int> expected(10'000);
  std::iota(expected.begin(), expected.end(), 0);
  std::vector<int> items = expected;
  std::ranges::shuffle(items, std::mt19937(1));
  const auto sort_piece = [](std::span<int> piece) {
    EXPECT_LE(piece.size(), 100U);
    std::ranges::sort(piece);
  };
  EXPECT_OK(SortInPieces(request, std::span(items), 100, std::less(), sort_piece));
  EXPECT_EQ(items, expected);
}

TEST(SortTest, StopsSoonAfterItsRequest) {
  MemoryBudget budget(1 << 20);
  RequestContext request(budget);
  std::vector<uint32_t> items(1'000'000);
  std::iota(items.begin(), items.end(), 0);
  size_t texts_read = 0;
  const Status status = SortByText(request, items, [&](uint32_t item) {
    if (++texts_read == 1000) request.Cancel();
    return item % 2 == 0 ? std::string_view("even") : std::string_view("odd");
  });
  EXPECT_EQ(status.code(), absl::StatusCode::kCancelled);
  EXPECT_LT(texts_read, 50'000U);

  std::vector<WideKey> keys;
  for (const uint32_t item : items) keys.push_back({.low = item, .high = item % 7});
  EXPECT_EQ(SortWideKeys(request, keys).code(), absl::StatusCode::kCancelled);
}

}  // namespace
}  // namespace hopgraph
