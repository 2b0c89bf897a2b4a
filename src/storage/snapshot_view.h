#pragma once

#include <memory>

#include "base/ids.h"
#include "catalog/pending_writes.h"
#include "storage/list_reader.h"
#include "storage/pending_changes.h"
#include "storage/store.h"
#include "storage/tablets.h"
#include "storage/vector_indexes.h"

namespace hopgraph::storage {

// `pending` and `scope` may be null. The references must outlive the view and its readers.
std::unique_ptr<StoreView> MakeSnapshotView(Tablets& tablets, VectorIndexes& vectors,
                                            LayerChangeCache& cache, Namespace space, Timestamp at,
                                            std::shared_ptr<const PendingWrites> pending,
                                            ViewScope scope);

}  // namespace hopgraph::storage
