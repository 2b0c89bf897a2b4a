// Sorts of many rows, on Highway's vectorised quicksort.
#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "base/request_context.h"

namespace hopgraph {

inline size_t SharedPrefix(std::string_view a, std::string_view b) {
  constexpr size_t kWord = 8;
  const size_t size = std::min(a.size(), b.size());
  size_t shared = 0;
  while (shared + kWord <= size && std::memcmp(&a[shared], &b[shared], kWord) == 0) shared += kWord;
  while (shared < size && a[shared] == b[shared]) ++shared;
  return shared;
}

struct alignas(16) WideKey {
  uint64_t low;
  uint64_t high;
};

void SortNumbers(std::span<uint32_t> numbers);

// Sorts by `high`, then by `low`.
void SortWideKeys(std::span<WideKey> keys);
// The same for distinct keys, but it shares the work with idle cores and stops with the request.
Status SortWideKeys(const RequestContext& request, std::span<WideKey> keys);

using TextOfItem = absl::FunctionRef<std::string_view(uint32_t)>;

// Sorts `items` by the bytes of their texts, then by number, in time linear in the bytes that tell
// them apart. Takes a WideKey of memory for each.
void SortByText(std::span<uint32_t> items, TextOfItem text_of);
Status SortByText(const RequestContext& request, std::span<uint32_t> items, TextOfItem text_of);

}  // namespace hopgraph
