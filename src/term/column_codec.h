// The one packed form of a column: in blocks, in the log and on the wire. Part of the disk format.
#pragma once

#include <string>

#include "base/bytes.h"
#include "base/status.h"
#include "term/column.h"

namespace hopgraph {

// Appends rows [begin, end) of `column`. Payloads are bit-packed, and repeated text is written
// once.
void EncodeColumn(const Column& column, size_t begin, size_t end, std::string& out);
inline void EncodeColumn(const Column& column, std::string& out) {
  EncodeColumn(column, 0, column.size(), out);
}

// Reads one column, which owns its text. Safe on any bytes: fails with DataLoss if they are not a
// column, and allocates no more than a fixed multiple of their size.
StatusOr<Column> DecodeColumn(ByteReader& in);

}  // namespace hopgraph
