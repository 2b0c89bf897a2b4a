#include "postings/intersect.h"

#include <absl/cleanup/cleanup.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <iterator>
#include <random>
#include <vector>

namespace hopgraph {
namespace {

using List = std::vector<uint64_t>;

// Ascends from `start` by gaps that spread it over about `range`, with a rare long jump.
List RandomList(std::mt19937_64& random, size_t size, uint64_t start, uint64_t range) {
  List list(size);
  for (uint64_t& value : list) {
    value = start + random() % (2 * range / size + 1) + (random() % 500 == 0 ? range / 4 : 0);
    start = value + 1;
  }
  return list;
}

void ExpectIntersection(const List& a, const List& b) {
  constexpr uint64_t kGuard = 0xdead'beef;
  List expected;
  std::ranges::set_intersection(a, b, std::back_inserter(expected));
  List out(std::min(a.size(), b.size()) + kIntersectSlack + 1, kGuard);
  const size_t count = IntersectSorted(a, b, out.data());
  ASSERT_EQ(out.back(), kGuard);
  out.resize(count);
  ASSERT_EQ(out, expected) << a.size() << " and " << b.size() << " elements";
}

TEST(IntersectTest, AgreesWithTheStandardLibraryOnEveryTarget) {
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937_64 random(1);
    for (int round = 0; round < 600; ++round) {
      const size_t few = random() % 100;
      const size_t many = (few << (random() % 9)) + random() % 20;
      const uint64_t range = many << (random() % 3) >> 1;
      // Lists start at zero, or cross the 32-bit boundary or the sign bit.
      const uint64_t starts[] = {0, (uint64_t{1} << 32) - many, (uint64_t{1} << 63) - many};
      const uint64_t start = starts[round % 3];
      const List a = RandomList(random, few, start, range);
      const List b = RandomList(random, many, start, range);
      ASSERT_NO_FATAL_FAILURE(ExpectIntersection(a, b));
      ASSERT_NO_FATAL_FAILURE(ExpectIntersection(b, a));
      ASSERT_NO_FATAL_FAILURE(ExpectIntersection(a, a));
    }
    // Long enough for interpolation: over even gaps, over jumps, and past either end of the other.
    for (int round = 0; round < 60; ++round) {
      const uint64_t range = round % 2 == 0 ? 0 : 200'000;
      List many = RandomList(random, 50'000, 1000, range);
      if (round % 4 == 0) std::erase_if(many, [&](uint64_t) { return random() % 3 == 0; });
      const List few = RandomList(random, 64 + random() % 400, random() % 2000,
                                  many.back() * (1 + round % 3) / 2);
      ASSERT_NO_FATAL_FAILURE(ExpectIntersection(few, many));
    }
    ExpectIntersection({0, UINT64_MAX}, {0, 1, UINT64_MAX});
  }
}

TEST(IntersectTest, SelectsTheMembersAmongUnsortedValues) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    const List list = RandomList(random, random() % 3 == 0 ? 3000 : random() % 50, 0, 30'000);
    List values(random() % 2000);
    Buffer<uint32_t> expected = {7};
    for (uint32_t i = 0; i < values.size(); ++i) {
      values[i] = random() % 40'000;
      if (std::ranges::binary_search(list, values[i])) expected.push_back(10 + i);
    }
    Buffer<uint32_t> found = {7};
    SelectMembers(list, values, 10, found);
    ASSERT_TRUE(std::ranges::equal(found, expected)) << round;
  }
}

}  // namespace
}  // namespace hopgraph
