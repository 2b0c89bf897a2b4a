#include "base/sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/buffer.h"
#include "base/interruptible_sort.h"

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

__uint128_t NumberOf(WideKey key) { return __uint128_t{key.high} << 64 | key.low; }

// Keys whose texts agree in their first `depth` bytes, and are not yet in order.
struct TextGroup {
  std::span<WideKey> keys;
  size_t depth;
};

// Gives the keys the first bytes in which their texts differ, and moves `depth` past those.
Status LoadNextBytes(TextGroup& group, TextOfItem text_of, Pace& pace) {
  const auto rest_of = [&](WideKey key) { return text_of(ItemOf(key)).substr(group.depth); };
  std::string_view shared = rest_of(group.keys[0]);
  for (size_t i = 1; i < group.keys.size() && !shared.empty(); ++i) {
    HG_RETURN_IF_ERROR(pace.Step());
    shared = shared.substr(0, SharedPrefix(shared, rest_of(group.keys[i])));
  }
  group.depth += shared.size();
  for (WideKey& key : group.keys) {
    HG_RETURN_IF_ERROR(pace.Step());
    key = KeyOf(rest_of(key), ItemOf(key));
  }
  group.depth += kKeyBytes;
  return OkStatus();
}

// Fails only if there is a request.
Status SortTexts(const RequestContext* request, std::span<uint32_t> items, TextOfItem text_of) {
  if (items.size() < 2) return OkStatus();
  Buffer<WideKey> keys(items.size());
  Pace pace(request);
  for (size_t i = 0; i < items.size(); ++i) {
    HG_RETURN_IF_ERROR(pace.Step());
    keys[i] = {.low = items[i], .high = 0};
  }

  std::vector<TextGroup> groups = {{keys, 0}};
  while (!groups.empty()) {
    TextGroup group = groups.back();
    groups.pop_back();
    HG_RETURN_IF_ERROR(LoadNextBytes(group, text_of, pace));
    if (request == nullptr) {
      SortWideKeys(group.keys);
    } else {
      HG_RETURN_IF_ERROR(SortWideKeys(*request, group.keys));
    }
    for (auto tie = group.keys.begin(); tie != group.keys.end();) {
      const auto end = std::find_if(tie + 1, group.keys.end(),
                                    [&](WideKey key) { return !SameText(key, *tie); });
      if (end - tie > 1 && GoesOn(*tie)) groups.push_back({{tie, end}, group.depth});
      tie = end;
    }
  }
  std::ranges::transform(keys, items.begin(), ItemOf);
  return OkStatus();
}

}  // namespace

void SortNumbers(std::span<uint32_t> numbers) {
  if (numbers.size() < kFewestForVectors) return std::sort(numbers.begin(), numbers.end());
  Sorter()(numbers.data(), numbers.size(), hwy::SortAscending());
}

void SortWideKeys(std::span<WideKey> keys) {
  static_assert(sizeof(WideKey) == sizeof(hwy::uint128_t));
  if (keys.size() < kFewestForVectors) {
    std::ranges::sort(keys, {}, NumberOf);
    return;
  }
  Sorter()(reinterpret_cast<hwy::uint128_t*>(keys.data()), keys.size(), hwy::SortAscending());
}

Status SortWideKeys(const RequestContext& request, std::span<WideKey> keys) {
  constexpr size_t kKeysPerPiece = 1 << 18;
  return SortInPieces(
      request, keys, kKeysPerPiece, [](WideKey a, WideKey b) { return NumberOf(a) < NumberOf(b); },
      [](std::span<WideKey> piece) { SortWideKeys(piece); });
}

void SortByText(std::span<uint32_t> items, TextOfItem text_of) {
  SortTexts(nullptr, items, text_of).IgnoreError();
}

Status SortByText(const RequestContext& request, std::span<uint32_t> items, TextOfItem text_of) {
  return SortTexts(&request, items, text_of);
}

}  // namespace hopgraph
