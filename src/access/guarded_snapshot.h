// The data and the schema as they would be without the predicates that a user may not read.
#pragma once

#include <memory>

#include "access/rights.h"
#include "cluster/cluster.h"

namespace hopgraph {

// `schema` and `rights` must outlive the result.
std::shared_ptr<const SchemaView> GuardSchema(const SchemaView& schema, const Rights& rights);

// `schema` is the snapshot's own, guarded. It and `rights` must outlive the result.
std::unique_ptr<Snapshot> GuardSnapshot(std::unique_ptr<Snapshot> snapshot,
                                        const SchemaView& schema, const Rights& rights);

}  // namespace hopgraph
