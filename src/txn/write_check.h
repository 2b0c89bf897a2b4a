// No record is ever skipped, so one that replicas cannot apply must not get into the log.
#pragma once

#include <string>

#include "catalog/write_set.h"

namespace hopgraph {

// Refuses a write set that is too large, once encoded, for one commit or one part.
Status CheckWriteSize(size_t bytes);
Status CheckWellFormed(const WriteSet& writes);
// Makes both checks.
StatusOr<std::string> CheckAndEncode(const WriteSet& writes);

}  // namespace hopgraph
