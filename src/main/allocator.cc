// Makes jemalloc hand freed memory back to the system: within seconds, and at once where it would
// otherwise pass the memory budget.
#include <jemalloc/jemalloc.h>

#include <cstdint>
#include <string>

#include "base/status.h"
#include "base/trimming.h"

namespace hopgraph {
namespace {

// Each arena keeps what its threads have freed, and the others cannot use that.
void PurgeIfOver(size_t resident_limit) {
  uint64_t epoch = 1;
  mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);  // Brings the statistics up to date.
  size_t resident = 0;
  size_t size = sizeof resident;
  HG_CHECK(mallctl("stats.resident", &resident, &size, nullptr, 0) == 0);
  if (resident <= resident_limit) return;
  const std::string purge = fmt::format("arena.{}.purge", MALLCTL_ARENAS_ALL);
  HG_CHECK(mallctl(purge.c_str(), nullptr, nullptr, nullptr, 0) == 0);
}

[[gnu::constructor]] void TuneAllocator() {
  // Without these threads, an idle arena keeps its free pages for good.
  bool enabled = true;
  mallctl("background_thread", nullptr, nullptr, &enabled, sizeof enabled);
  SetTrimmer(PurgeIfOver);
}

}  // namespace
}  // namespace hopgraph
