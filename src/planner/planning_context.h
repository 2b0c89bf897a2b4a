#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "plan/relation.h"
#include "plan/var_set.h"
#include "planner/tablet_map.h"

namespace hopgraph {

// What the passes of the planner know of one query and its snapshot.
struct PlanningContext {
  bool optimize = true;
  std::vector<std::string> variable_names;
  absl::flat_hash_map<NodeId, OwnedTerm> node_names;  // Of the query's constants.
  absl::flat_hash_map<NodeId, TabletInfo> tablets;    // Of its constant predicates.
  std::vector<ServerId> servers;
  double node_count = 1;
  bool lists_empty_graphs = true;
  bool anchored = false;  // See anchors.h.
  VarSet given_literals;  // Only if anchored.

  Var NewVariable() {
    variable_names.push_back(fmt::format("_{}", variable_names.size()));
    return static_cast<Var>(variable_names.size() - 1);
  }

  // Null unless `predicate` is a constant that has statements.
  const TabletInfo* TabletOf(const Operand& predicate) const {
    const auto* constant = std::get_if<OwnedTerm>(&predicate);
    if (constant == nullptr || constant->kind() != Kind::kNode) return nullptr;
    const auto found = tablets.find(constant->get().payload);
    return found == tablets.end() || found->second.server == 0 ? nullptr : &found->second;
  }
  // Null unless the clause is a pattern over one such predicate, in the default graph.
  const TabletInfo* PlainTablet(const Clause& clause) const {
    const auto* pattern = std::get_if<TriplePattern>(&clause);
    if (pattern == nullptr || pattern->graph.type != GraphScope::Type::kDefault) return nullptr;
    return TabletOf(pattern->predicate);
  }
};

}  // namespace hopgraph
