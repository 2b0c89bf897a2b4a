#include "base/trimming.h"

#include <algorithm>
#include <atomic>

namespace hopgraph {
namespace {

Trimmer chosen_trimmer = nullptr;
std::atomic<size_t> taken_since_trim = 0;

}  // namespace

void SetTrimmer(Trimmer trimmer) { chosen_trimmer = trimmer; }

void TrimForGrowth(size_t bytes, size_t limit) {
  constexpr size_t kLeastStep = size_t{16} << 20;
  const size_t step = std::max(limit / 16, kLeastStep);
  if (chosen_trimmer == nullptr || (taken_since_trim += bytes) < step) return;
  taken_since_trim = 0;
  // Leaves room for these bytes, which may not be allocated yet, and for the next step.
  chosen_trimmer(limit - std::min(limit, bytes + step));
}

}  // namespace hopgraph
