// IntersectSorted against std::set_intersection. An item is an element of either list.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>
#include <vector>

#include "per_item.h"
#include "postings/intersect.h"

namespace hopgraph {
namespace {

using List = std::span<const uint64_t>;

// Both lists of a pair spread over one range, of which the longer fills half.
std::vector<uint64_t> RandomList(std::mt19937_64& random, size_t size, size_t range) {
  std::geometric_distribution<uint64_t> gap(static_cast<double>(size) / static_cast<double>(range));
  std::vector<uint64_t> list(size);
  uint64_t last = 0;
  for (uint64_t& value : list) value = last += 1 + gap(random);
  return list;
}

size_t StandardIntersection(List a, List b, uint64_t* out) {
  return std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), out) - out;
}

void Intersect(benchmark::State& state, size_t (*intersect)(List, List, uint64_t*)) {
  // Inputs rotate through this many elements, far more than a branch predictor can learn.
  constexpr size_t kRotation = 1 << 20;
  const auto few = static_cast<size_t>(state.range(0));
  const auto many = static_cast<size_t>(state.range(1));
  std::mt19937_64 random(1);
  std::vector<std::vector<uint64_t>> lists;
  for (size_t elements = 0; elements < kRotation; elements += few + many) {
    lists.push_back(RandomList(random, few, 2 * many));
    lists.push_back(RandomList(random, many, 2 * many));
  }
  std::vector<uint64_t> out(few + kIntersectSlack);
  size_t next = 0;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(intersect(lists[next], lists[next + 1], out.data()));
    next = (next + 2) % lists.size();
  }
  ReportTimePerItem(state, few + many);
}

void Sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Args({200, 2'000})->Args({100'000, 10'000'000})->Args({1'000'000, 4'000'000});
  benchmark->Args({2'000, 2'000})->Args({1'000'000, 1'000'000});
  benchmark->Args({1'000, 30'000})->Args({1'000, 100'000})->Args({1'000, 1'000'000});
}

BENCHMARK_CAPTURE(Intersect, standard, StandardIntersection)->Apply(Sizes);
BENCHMARK_CAPTURE(Intersect, hopgraph, IntersectSorted)->Apply(Sizes);

}  // namespace
}  // namespace hopgraph
