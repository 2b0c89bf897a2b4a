#include "postings/intersect.h"

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <numeric>

// Highway compiles this file once for each SIMD target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "postings/intersect.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hopgraph::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using List = std::span<const uint64_t>;

// The size ratios from which each kernel beats the one before, by bench/kernels.
constexpr size_t kProbeRatio = 2;
constexpr size_t kWideProbeRatio = 16;
constexpr size_t kSkipRatio = 64;

// How many values the kernels that skip look for at once, so that their cache misses overlap.
constexpr size_t kGroup = 64;

// Gallops past a group of values at a time, then bisects for all of it in step, without branches.
size_t Gallop(List few, List many, uint64_t* HWY_RESTRICT out) {
  size_t found = 0;
  while (!few.empty() && !many.empty()) {
    const size_t count = std::min(kGroup, few.size());
    size_t reach = std::max<size_t>(1, many.size() / few.size() * count);
    while (reach < many.size() && many[reach - 1] < few[count - 1]) reach *= 2;

    // Each ends at the last element not above its value, or at the first element.
    std::array<const uint64_t*, kGroup> at;
    std::fill_n(at.begin(), count, many.data());
    for (size_t size = std::min(reach, many.size()); size > 1; size -= size / 2) {
      for (size_t i = 0; i < count; ++i) {
        const uint64_t* middle = at[i] + size / 2;
        at[i] = *middle <= few[i] ? middle : at[i];
      }
    }
    for (size_t i = 0; i < count; ++i) {
      out[found] = few[i];
      found += static_cast<size_t>(*at[i] == few[i]);
    }
    few = few.subspan(count);
    many = many.subspan(at[count - 1] - many.data());
  }
  return found;
}

// Guesses each value's place from the density of `many`, and corrects the guess by what it finds
// there. That reads two or three cache lines where bisection reads a dozen. Leaves the rest to
// Gallop once the guesses prove poor.
size_t Interpolate(List few, List many, uint64_t* HWY_RESTRICT out) {
  constexpr size_t kCorrections = 2;
  constexpr int64_t kWindow = 8;
  constexpr int64_t kWideWindow = 128;
  constexpr int kFractionBits = 24;
  constexpr uint64_t kWidestRange = uint64_t{1} << 38;  // Keeps the products within 64 bits.
  if (few.size() < kGroup ||
      std::max(few.back(), many.back()) - std::min(few[0], many[0]) >= kWidestRange) {
    return Gallop(few, many, out);
  }
  const hn::CappedTag<uint64_t, kWindow> tag;
  const auto size = static_cast<int64_t>(many.size());
  const int64_t density =
      ((size - 1) << kFractionBits) / static_cast<int64_t>(many.back() - many[0]);
  const auto guess = [&](uint64_t value, int64_t from) {
    const int64_t distance = static_cast<int64_t>(value - many[from]) * density >> kFractionBits;
    const int64_t at = std::clamp(from + distance, kWindow / 2, size - kWindow / 2);
    __builtin_prefetch(&many[at]);
    return at;
  };
  size_t found = 0;
  std::array<int64_t, kGroup> at = {};
  for (size_t misses = 0; few.size() >= kGroup && misses < kGroup / 4; few = few.subspan(kGroup)) {
    for (size_t i = 0; i < kGroup; ++i) at[i] = guess(few[i], at.back());
    for (size_t correction = 0; correction < kCorrections; ++correction) {
      for (size_t i = 0; i < kGroup; ++i) at[i] = guess(few[i], at[i]);
    }
    misses = 0;
    for (size_t i = 0; i < kGroup; ++i) {
      const auto around = [&](int64_t width) {
        return many.subspan(std::clamp(at[i] - width / 2, int64_t{0}, size - width), width);
      };
      const auto covers = [&](List window) {
        return window.front() <= few[i] && few[i] <= window.back();
      };
      out[found] = few[i];
      if (const List window = around(kWindow); covers(window)) [[likely]] {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < kWindow; lane += hn::Lanes(tag)) {
          found += hn::CountTrue(tag, hn::Eq(hn::LoadU(tag, &window[lane]), hn::Set(tag, few[i])));
        }
      } else {
        ++misses;
        const List wide = around(kWideWindow);
        found +=
            static_cast<size_t>(std::ranges::binary_search(covers(wide) ? wide : many, few[i]));
      }
    }
  }
  if (few.empty()) return found;
  return found + Gallop(few, {std::ranges::lower_bound(many, few[0]), many.end()}, out + found);
}

// For each set of eight lanes, its members' numbers, four bits each.
constexpr auto kLanesOfMask = [] {
  std::array<uint64_t, 256> table = {};
  for (size_t mask = 1; mask < table.size(); ++mask) {
    table[mask] = table[mask & (mask - 1)] << 4 | std::countr_zero(mask);
  }
  return table;
}();

// Stores a whole vector that starts with the chosen lanes, and returns their number. In Highway 1.0
// CompressStore is microcoded on some processors, and Compress copies a table on every call.
template <class Tag>
HWY_INLINE size_t StoreChosen(Tag tag, hn::Vec<Tag> values, hn::Mask<Tag> chosen, uint64_t* out) {
  std::array<uint8_t, 8> bits;
  hn::StoreMaskBits(tag, chosen, bits.data());
  const auto lanes = hn::Set(tag, kLanesOfMask[bits[0]]) >> hn::ShiftLeft<2>(hn::Iota(tag, 0));
  const auto indices = hn::IndicesFromVec(tag, hn::And(lanes, hn::Set(tag, 7)));
  hn::StoreU(hn::TableLookupLanes(values, indices), tag, out);
  return hn::CountTrue(tag, chosen);
}

// Compares all pairs of a block of each list, then steps past the block that ends lower.
size_t CompareBlocks(List few, List many, uint64_t* HWY_RESTRICT out) {
  constexpr size_t kBlock = 8;
  const hn::CappedTag<uint64_t, 8> tag;
  size_t found = 0;
  size_t i = 0;
  size_t j = 0;
  while (i + kBlock <= few.size() && j + kBlock <= many.size()) {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < kBlock; lane += hn::Lanes(tag)) {
      const auto values = hn::LoadU(tag, &many[j + lane]);
      auto common = hn::Eq(values, hn::Set(tag, few[i]));
#pragma GCC unroll 8
      for (size_t k = 1; k < kBlock; ++k) {
        common = hn::Or(common, hn::Eq(values, hn::Set(tag, few[i + k])));
      }
      found += StoreChosen(tag, values, common, out + found);
    }
    // As arithmetic, because a branch here would be mispredicted half the time.
    const size_t many_ends_lower = -static_cast<size_t>(many[j + kBlock - 1] < few[i + kBlock - 1]);
    i += kBlock & ~many_ends_lower;
    j += kBlock & many_ends_lower;
  }
  few = few.subspan(i);
  many = many.subspan(j);
  if (few.size() > many.size()) std::swap(few, many);
  return found + Gallop(few, many, out + found);
}

// Takes `many` a window of blocks at a time. For each of `few`, one comparison with the blocks'
// last values picks a block and another searches it. No value waits for the one before.
template <size_t BlockSize>
size_t ProbeWindows(List few, List many, uint64_t* HWY_RESTRICT out) {
  constexpr size_t kBlocks = 8;
  constexpr size_t kWindow = kBlocks * BlockSize;
  constexpr size_t kPerCacheLine = 8;
  constexpr size_t kLookAhead = 768;
  const hn::CappedTag<uint64_t, 8> tag;
  size_t found = 0;
  size_t i = 0;
  for (; many.size() >= kWindow && i < few.size(); many = many.subspan(kWindow)) {
    if (many.size() >= kLookAhead + kWindow) {
#pragma GCC unroll 16
      for (size_t k = 0; k < kWindow; k += kPerCacheLine) __builtin_prefetch(&many[kLookAhead + k]);
    }
    std::array<uint64_t, kBlocks> lasts;
#pragma GCC unroll 32
    for (size_t block = 0; block < kBlocks; ++block)
      lasts[block] = many[(block + 1) * BlockSize - 1];
    for (; i < few.size() && few[i] <= lasts.back(); ++i) {
      const auto value = hn::Set(tag, few[i]);
      size_t block = 0;
#pragma GCC unroll 16
      for (size_t lane = 0; lane < kBlocks; lane += hn::Lanes(tag)) {
        block += hn::CountTrue(tag, hn::Lt(hn::LoadU(tag, &lasts[lane]), value));
      }
      const uint64_t* candidates = &many[block * BlockSize];
      auto equal = hn::Eq(hn::LoadU(tag, candidates), value);
#pragma GCC unroll 16
      for (size_t lane = hn::Lanes(tag); lane < BlockSize; lane += hn::Lanes(tag)) {
        equal = hn::Or(equal, hn::Eq(hn::LoadU(tag, candidates + lane), value));
      }
      out[found] = few[i];
      found += hn::CountTrue(tag, equal);
    }
  }
  return found + Gallop(few.subspan(i), many, out + found);
}

size_t Intersect(List few, List many, uint64_t* out) {
  if (many.size() >= few.size() * kSkipRatio) return Interpolate(few, many, out);
  if (many.size() >= few.size() * kWideProbeRatio) return ProbeWindows<16>(few, many, out);
  if (many.size() >= few.size() * kProbeRatio) return ProbeWindows<8>(few, many, out);
  return CompareBlocks(few, many, out);
}

}  // namespace
}  // namespace hopgraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hopgraph {

HWY_EXPORT(Intersect);

void SelectMembers(std::span<const uint64_t> list, std::span<const uint64_t> values, uint32_t first,
                   Buffer<uint32_t>& positions) {
  if (list.empty()) return;
  uint32_t* const begin = positions.extend(values.size());
  uint32_t* end = begin + values.size();
  constexpr size_t kFilterBits = 1 << 13;
  constexpr size_t kFewValues = 16;
  if (values.size() >= kFewValues + list.size() / 4 && list.size() < kFilterBits / 4) {
    // One bit for the low bits of each element rules out most values, far faster than bisection.
    std::bitset<kFilterBits> filter;
    for (const uint64_t element : list) filter[element % kFilterBits] = true;
    end = begin;
    for (uint32_t i = 0; i < values.size(); ++i) {
      *end = i;
      end += static_cast<size_t>(filter[values[i] % kFilterBits]);
    }
  } else {
    std::iota(begin, end, 0);
  }
  uint32_t* out = begin;
  for (const uint32_t i : std::span(begin, end)) {
    *out = first + i;
    out += static_cast<size_t>(Holds(list, values[i]));
  }
  positions.resize(out - positions.data());
}

size_t IntersectSorted(std::span<const uint64_t> a, std::span<const uint64_t> b, uint64_t* out) {
  if (a.size() > b.size()) std::swap(a, b);
  if (a.size() == 1) {
    *out = a[0];
    return static_cast<size_t>(Holds(b, a[0]));
  }
  return HWY_DYNAMIC_DISPATCH(Intersect)(a, b, out);
}

}  // namespace hopgraph
#endif
