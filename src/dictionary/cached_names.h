#pragma once

#include <memory>

#include "base/memory_budget.h"
#include "term/names.h"

namespace hopgraph {

// Remembers the answers of `source` for as long as the budget has room. Each call makes at most one
// call to `source`, with the distinct terms that are not cached. That a name has no id is never
// cached. Both arguments must outlive the result.
std::unique_ptr<Names> MakeCachedNames(Names& source, MemoryBudget& budget);

}  // namespace hopgraph
