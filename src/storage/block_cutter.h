// Where blocks end. Shared by folds and bulk loads.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <string_view>

#include "base/status.h"
#include "catalog/family.h"
#include "postings/entries.h"
#include "storage/outline.h"
#include "storage/store.h"

namespace hopgraph::storage {

using BlockSink = absl::FunctionRef<Status(std::string_view encoded, Outline outline)>;

// Cuts `entries` into blocks of similar size, between lists where it can. `bound` is that of the
// first. If `more_follow`, the last block is held back: the result is then its first row, and
// `bound` becomes its bound.
StatusOr<size_t> CutBlocks(const Entries& entries, Family family, const StoreOptions& options,
                           bool more_follow, Bound& bound, BlockSink sink);

// True if `entries` are too few to deserve a block of their own.
bool IsUnderfull(const Entries& entries, const StoreOptions& options);

}  // namespace hopgraph::storage
