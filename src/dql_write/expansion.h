// Spells out the statements of a mutation that depend on stored data.
#pragma once

#include "base/memory_budget.h"
#include "base/status.h"
#include "dql/mutation.h"
#include "dql_read/evaluate.h"

namespace hopgraph::dql {

// False if EdgeWriter can take the mutation as it is, so that it needs no snapshot.
bool NeedsExpansion(const Mutation& mutation);

// The edges that EdgeWriter takes, charged to `memory`; none if the condition does not hold.
//  - uid(v) stands for each node of v. If there is none, it is the blank node "uid(v)" when
//  setting,
//    and nothing when erasing.
//  - val(v) is the subject's value, or the aggregate. Without one, the statement is dropped.
//  - `S * *` clears dgraph.type and the fields of the subject's types.
StatusOr<Mutation> Expand(Engine& engine, const Mutation& mutation, const Variables& variables,
                          Reservation& memory);

}  // namespace hopgraph::dql
