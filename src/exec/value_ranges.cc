#include "exec/value_ranges.h"

namespace hopgraph {

std::vector<TermRange> RangesWithin(std::span<const ValueBound> bounds) {
  std::vector<TermRange> ranges = RangesSatisfying(bounds[0].comparison, bounds[0].constant.get());
  for (const ValueBound& bound : bounds.subspan(1)) {
    std::vector<TermRange> common;
    for (const TermRange& b : RangesSatisfying(bound.comparison, bound.constant.get())) {
      for (const TermRange& a : ranges) {
        TermRange both{a.low.get() < b.low.get() ? b.low : a.low,
                       a.high.get() < b.high.get() ? a.high : b.high};
        if (both.low.get() <= both.high.get()) common.push_back(std::move(both));
      }
    }
    ranges = std::move(common);
  }
  return ranges;
}

}  // namespace hopgraph
