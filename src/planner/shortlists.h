#pragma once

#include "plan/pipeline.h"

namespace hopgraph {

// Nothing unless the sort keeps few rows in all.
std::optional<Shortlist> ShortlistFor(const TopSort& sort);

// Puts a Shortlist ahead of each top-k sort, and ahead of the steps before it that drop no row, so
// that further keys and optional values are worked out for few rows.
void AddShortlists(Pipeline& pipeline);

}  // namespace hopgraph
