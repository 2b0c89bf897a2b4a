#pragma once

#include "base/status.h"
#include "catalog/schema.h"
#include "dql_read/evaluate.h"

namespace hopgraph::dql {

// Fails with InvalidArgument unless the predicates and types that `change` declares fit the schema
// and the data that `engine` reads. Its predicates have their ids.
Status CheckDeclarations(Engine& engine, const SchemaChange& change);

}  // namespace hopgraph::dql
