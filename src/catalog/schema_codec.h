// The form of a schema change in the log, on disk and on the wire.
#pragma once

#include <string>

#include "base/bytes.h"
#include "catalog/schema.h"

namespace hopgraph {

void EncodeSchemaChange(const SchemaChange& change, std::string& out);
// The caller checks `in.ok()`.
SchemaChange DecodeSchemaChange(ByteReader& in);

}  // namespace hopgraph
