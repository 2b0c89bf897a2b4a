#include "base/sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/buffer.h"

namespace hopgraph {
namespace {

// A text's key holds, from the top: this many of its bytes, padded with zeros; how many bytes were
// left, or one more than this if there are more; and the item.
constexpr size_t kKeyBytes = 11;
constexpr int kItemBits = 32;

WideKey KeyOf(std::string_view rest, uint32_t item) {
  std::array<uint64_t, 2> words = {};
  rest.copy(reinterpret_cast<char*>(words.data()), kKeyBytes);
  const uint64_t left = std::min(rest.size(), kKeyBytes + 1);
  return {.low = __builtin_bswap64(words[1]) | left << kItemBits | item,
          .high = __builtin_bswap64(words[0])};
}

uint32_t ItemOf(WideKey key) { return static_cast<uint32_t>(key.low); }
bool GoesOn(WideKey key) { return static_cast<uint8_t>(key.low >> kItemBits) > kKeyBytes; }
bool SameText(WideKey a, WideKey b) {
  return a.high == b.high && (a.low ^ b.low) >> kItemBits == 0;
}

// Highway asks the kernel for random bytes on each call, which outweighs a smaller sort.
constexpr size_t kFewestForVectors = 48;

const hwy::Sorter& Sorter() {
  thread_local const hwy::Sorter sorter;
  return sorter;
}

}  // namespace

void SortNumbers(std::span<uint32_t> numbers) {
  if (numbers.size() < kFewestForVectors) return std::sort(numbers.begin(), numbers.end());
  Sorter()(numbers.data(), numbers.size(), hwy::SortAscending());
}

void SortWideKeys(std::span<WideKey> keys) {
  static_assert(sizeof(WideKey) == sizeof(hwy::uint128_t));
  if (keys.size() < kFewestForVectors) {
    std::ranges::sort(keys, {}, [](WideKey key) { return __uint128_t{key.high} << 64 | key.low; });
    return;
  }
  Sorter()(reinterpret_cast<hwy::uint128_t*>(keys.data()), keys.size(), hwy::SortAscending());
}

void SortByText(std::span<uint32_t> items, absl::FunctionRef<std::string_view(uint32_t)> text_of) {
  if (items.size() < 2) return;
  Buffer<WideKey> keys(items.size());
  std::ranges::transform(items, keys.begin(), [](uint32_t item) { return WideKey{item, 0}; });

  // Keys whose texts agree in their first `depth` bytes, and are not yet in order.
  struct Group {
    std::span<WideKey> keys;
    size_t depth;
  };
  std::vector<Group> groups = {{keys, 0}};
  while (!groups.empty()) {
    const Group group = groups.back();
    groups.pop_back();
    const auto rest_of = [&](WideKey key) { return text_of(ItemOf(key)).substr(group.depth); };
    std::string_view shared = rest_of(group.keys[0]);
    for (size_t i = 1; i < group.keys.size() && !shared.empty(); ++i) {
      shared = shared.substr(0, SharedPrefix(shared, rest_of(group.keys[i])));
    }
    for (WideKey& key : group.keys) key = KeyOf(rest_of(key).substr(shared.size()), ItemOf(key));
    SortWideKeys(group.keys);

    for (auto tie = group.keys.begin(); tie != group.keys.end();) {
      const auto end = std::find_if(tie + 1, group.keys.end(),
                                    [&](WideKey key) { return !SameText(key, *tie); });
      if (end - tie > 1 && GoesOn(*tie)) {
        groups.push_back({{tie, end}, group.depth + shared.size() + kKeyBytes});
      }
      tie = end;
    }
  }
  std::ranges::transform(keys, items.begin(), ItemOf);
}

}  // namespace hopgraph
