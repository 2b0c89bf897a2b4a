#pragma once

#include "base/status.h"
#include "postings/entries.h"
#include "storage/family_state.h"

namespace hopgraph::storage {

// The entries that have the key of a probe, and its target unless that is unbound. No two
// probes may match the same entry. The result owns its text. Unlike a ListReader, this does not
// merge a whole block for each commit that changed it, so it suits reads between small commits.
StatusOr<Entries> LookUpEntries(const FamilyState& state, const Entries& probes);

}  // namespace hopgraph::storage
