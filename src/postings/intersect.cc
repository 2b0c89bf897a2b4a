#include "postings/intersect.h"

#include <algorithm>
#include <array>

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
constexpr size_t kWideBlockRatio = 4;
constexpr size_t kGallopRatio = 32;

// Gallops past a group of values at a time, then bisects for all of the group in step. The
// searches have no branches and do not depend on each other, so their cache misses overlap.
size_t Gallop(List few, List many, uint64_t* HWY_RESTRICT out) {
  constexpr size_t kGroup = 16;
  size_t found = 0;
  while (!few.empty() && !many.empty()) {
    const size_t count = std::min(kGroup, few.size());
    size_t reach = std::max<size_t>(1, many.size() / few.size() * count);
    while (reach < many.size() && many[reach - 1] < few[count - 1]) reach *= 2;

    // Each ends at the last element not above its value, or at the first element.
    std::array<const uint64_t*, kGroup> at;
    at.fill(many.data());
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

// Compares all pairs of a block of each list, then steps past the block that ends lower.
template <size_t FewBlock, size_t ManyBlock>
size_t CompareBlocks(List few, List many, uint64_t* HWY_RESTRICT out) {
  const hn::CappedTag<uint64_t, 8> tag;
  size_t found = 0;
  size_t i = 0;
  size_t j = 0;
  while (i + FewBlock <= few.size() && j + ManyBlock <= many.size()) {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < ManyBlock; lane += hn::Lanes(tag)) {
      const auto values = hn::LoadU(tag, &many[j + lane]);
      auto common = hn::Eq(values, hn::Set(tag, few[i]));
#pragma GCC unroll 8
      for (size_t k = 1; k < FewBlock; ++k) {
        common = hn::Or(common, hn::Eq(values, hn::Set(tag, few[i + k])));
      }
      // CompressStore is microcoded, and far slower, on some AMD processors.
      hn::StoreU(hn::Compress(values, common), tag, out + found);
      found += hn::CountTrue(tag, common);
    }
    const uint64_t few_last = few[i + FewBlock - 1];
    const uint64_t many_last = many[j + ManyBlock - 1];
    i += static_cast<size_t>(few_last <= many_last) * FewBlock;
    j += static_cast<size_t>(many_last <= few_last) * ManyBlock;
  }
  few = few.subspan(i);
  many = many.subspan(j);
  if (few.size() > many.size()) std::swap(few, many);
  return found + Gallop(few, many, out + found);
}

size_t Intersect(List few, List many, uint64_t* out) {
  if (many.size() >= few.size() * kGallopRatio) return Gallop(few, many, out);
  if (many.size() >= few.size() * kWideBlockRatio) return CompareBlocks<4, 16>(few, many, out);
  return CompareBlocks<8, 8>(few, many, out);
}

}  // namespace
}  // namespace hopgraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hopgraph {

HWY_EXPORT(Intersect);

size_t IntersectSorted(std::span<const uint64_t> a, std::span<const uint64_t> b, uint64_t* out) {
  if (a.size() > b.size()) std::swap(a, b);
  return HWY_DYNAMIC_DISPATCH(Intersect)(a, b, out);
}

}  // namespace hopgraph
#endif
