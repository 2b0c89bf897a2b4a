#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>

namespace hopgraph {

// Reports the time for each of the `items` that one iteration handles.
inline void ReportTimePerItem(benchmark::State& state, size_t items) {
  state.counters["per_item"] =
      benchmark::Counter(static_cast<double>(items), benchmark::Counter::kIsIterationInvariantRate |
                                                         benchmark::Counter::kInvert);
}

}  // namespace hopgraph
