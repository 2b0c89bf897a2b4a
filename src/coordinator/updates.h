#pragma once

#include "base/status.h"
#include "coordinator/coordinator.h"
#include "coordinator/transaction.h"
#include "sparql/request.h"

namespace hopgraph {

// Runs one operation of an update. Without `remote`, LOAD is refused.
Status RunOperation(Transaction& transaction, const sparql::Operation& operation,
                    RemoteSources* remote);

// Erases the statements of a named graph, or of the default graph if `graph` is unbound.
Status EmptyGraph(Transaction& transaction, const OwnedTerm& graph);

}  // namespace hopgraph
