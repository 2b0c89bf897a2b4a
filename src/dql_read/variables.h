// The variables that fields define, and the fields that are computed from variables.
#pragma once

#include <span>

#include "dql_read/level.h"
#include "dql_read/session.h"

namespace hopgraph::dql {

struct LevelOutput {
  const Level* level;
  const Output* output;
};

// True for val(), math() and aggregates, which read variables and not the store.
bool IsComputed(const Field& field);

// Defines the variables of a field and of its facets from what it read: one output, or one for
// each level of @recurse.
Status DefineVariables(Session& session, const Field& field, std::span<const LevelOutput> outputs);

// Fills in val(), math() and aggregates, in the order of the fields and from the leaves up.
Status ComputeFields(Session& session, Level& level);
// The same for the levels of @recurse, which all have the fields of `block`.
Status ComputeRecursiveFields(Session& session, const Field& block, std::span<Level* const> levels);

// The value of a field of a block that has no root function; unbound if there is none.
StatusOr<OwnedTerm> ComputeTotal(Session& session, const Field& field);

}  // namespace hopgraph::dql
