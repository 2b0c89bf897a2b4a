// Columns as the `Array` messages of proto/hopgraph.proto, for clients that decode in bulk.
#pragma once

#include <cstddef>

#include "base/status.h"
#include "term/column.h"
#include "term/quads.h"

namespace hopgraph {

namespace v1 {
class Array;
class Result_Rows;
}  // namespace v1

// Fills `array` with rows [begin, end). Nodes must be kName terms.
void EncodeArray(const Column& column, size_t begin, size_t end, v1::Array& array);

// Reads the four arrays of a load's message. Safe on any message: fails with InvalidArgument if it
// is malformed or stands for too much. Whether its terms make statements is left to the load.
StatusOr<Quads> QuadsOfArrays(const v1::Result_Rows& rows);

}  // namespace hopgraph
