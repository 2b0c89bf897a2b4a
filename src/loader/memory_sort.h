// The sorts that a load does in memory, on Highway's vectorised quicksort.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace hopgraph::loader {

struct alignas(16) WideKey {
  uint64_t low;
  uint64_t high;
};

// Sorts by `high`, then by `low`.
void SortWideKeys(std::span<WideKey> keys);

// Sorts `items` by the bytes of their texts, then by number, in time linear in the bytes that tell
// them apart. Takes a WideKey of memory for each.
void SortByText(std::span<uint32_t> items, absl::FunctionRef<std::string_view(uint32_t)> text_of);

}  // namespace hopgraph::loader
