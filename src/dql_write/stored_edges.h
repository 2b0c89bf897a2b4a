// The few reads that writes depend on, as plans for the engine.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>

#include "base/status.h"
#include "dql_read/evaluate.h"
#include "term/column.h"

namespace hopgraph::dql {

// Which statements of a predicate to read from the default graph. Subjects may repeat.
struct EdgeSelection {
  NodeId predicate = 0;
  std::optional<Column> subjects;
  std::optional<uint64_t> limit;
};

// Calls `visit` for each statement, in no order and one at a time. The text lasts for the call.
Status VisitEdges(Engine& engine, EdgeSelection selection,
                  absl::FunctionRef<Status(Term subject, Term object)> visit);

// The object of any one statement of `predicate`, or unbound if it has none.
StatusOr<OwnedTerm> AnyObject(Engine& engine, NodeId predicate);

}  // namespace hopgraph::dql
