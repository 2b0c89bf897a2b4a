// Sizes up a range of subjects, mostly from the outlines of its blocks.
#pragma once

#include "storage/store.h"
#include "storage/tablets.h"

namespace hopgraph::storage {

// As Store::Measure.
StatusOr<PieceSize> MeasurePiece(Tablets& tablets, Namespace space, Timestamp at, NodeId predicate,
                                 SubjectRange subjects);

}  // namespace hopgraph::storage
