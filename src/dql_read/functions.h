// Compiles DQL's functions to clauses.
#pragma once

#include <absl/functional/function_ref.h>

#include "dql_read/session.h"

namespace hopgraph::dql {

// Clauses that have a row for each node for which a function holds.
struct Test {
  Relation clauses;
  bool distinct = true;    // No node has two rows.
  bool ascending = false;  // On their own, they give the nodes in the order of storage.
};

// Where a function stands.
struct Subject {
  Session& session;
  PlanBuilder& plan;
  Var node;
  bool at_root;
  // In a filter: the nodes that it may be asked about, ascending. This costs a plan of its own.
  absl::FunctionRef<StatusOr<Buffer<NodeId>>()> candidates;
};

// Refuses what Dgraph refuses, such as a root function on a predicate without its index.
StatusOr<Test> CompileFunction(const Function& function, const Subject& subject);

// The union of the uids and variables among `arguments`, ascending.
StatusOr<Buffer<NodeId>> NodesOf(const Session& session, std::span<const Argument> arguments);

// The number of values or edges of each node, as integers.
StatusOr<Column> CountValues(Session& session, const Attribute& attribute,
                             std::span<const NodeId> nodes);

}  // namespace hopgraph::dql
