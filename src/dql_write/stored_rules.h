// DQL's own rules for writes that depend on what is stored.
#pragma once

#include "base/status.h"
#include "catalog/schema.h"
#include "catalog/write_set.h"
#include "dql_read/evaluate.h"

namespace hopgraph::dql {

// False if ApplyStoredRules would neither read nor change anything.
bool NeedsStoredRules(const SchemaView& schema, const WriteSet& writes);

// `engine` reads the data as it is before `writes`.
//  - Fails with InvalidArgument if the vectors under one index would differ in size.
//  - Lets an erasure also take what was stored under an earlier type and now reads as its value.
Status ApplyStoredRules(Engine& engine, const SchemaView& schema, WriteSet& writes);

}  // namespace hopgraph::dql
