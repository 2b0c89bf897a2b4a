#include "base/sort.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <string>
#include <vector>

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

}  // namespace
}  // namespace hopgraph
