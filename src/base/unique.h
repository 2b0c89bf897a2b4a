#pragma once

#include <algorithm>

namespace hopgraph {

// Sorts a vector or a Buffer, and drops its repeats.
template <class Values>
void SortUnique(Values& values) {
  std::sort(values.begin(), values.end());
  values.resize(std::unique(values.begin(), values.end()) - values.begin());
}

}  // namespace hopgraph
