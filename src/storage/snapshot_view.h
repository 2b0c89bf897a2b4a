#pragma once

#include <memory>

#include "base/ids.h"
#include "catalog/write_set.h"
#include "storage/list_reader.h"
#include "storage/store.h"
#include "storage/tablets.h"
#include "storage/vector_indexes.h"

namespace hopgraph::storage {

// `pending` and `scope` may be null. `tablets` and `vectors` must outlive the view and its readers.
std::unique_ptr<StoreView> MakeSnapshotView(Tablets& tablets, VectorIndexes& vectors,
                                            Namespace space, Timestamp at,
                                            std::shared_ptr<const WriteSet> pending,
                                            ViewScope scope);

}  // namespace hopgraph::storage
