#pragma once

#include <cstdint>

#include "base/status.h"
#include "formats/chunk_reader.h"
#include "formats/rdf_reader.h"
#include "formats/table_layout.h"
#include "formats/table_rows.h"

namespace hopgraph {

struct TableHeader {
  TableDialect dialect;
  TableLayout layout;
  uint64_t next_line = 1;
};

// Reads what comes before a table's rows, and leaves `chunks`, which must be cutting at lines, at
// the first of them. Returns nothing if the table holds only blank lines and comments.
StatusOr<std::optional<TableHeader>> ReadTableHeader(ChunkReader& chunks,
                                                     const ReadOptions& options);

}  // namespace hopgraph
