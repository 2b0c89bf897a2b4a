// Shorthand for writing plans.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "plan/relation.h"

namespace hopgraph::dql {

Expression Use(Var variable);
Expression Constant(Term term);
Expression TextConstant(std::string_view text);
Expression Apply(Op op, std::vector<Expression> arguments);
Expression Call(std::string_view function, std::vector<Expression> arguments);
Expression Exists(Relation pattern);
// A key that sorts the value of `variable` as DQL does, and nodes by uid.
Expression SortKeyOf(Var variable, std::string_view language = {});

Column NodeColumn(std::span<const NodeId> nodes);
// The integers from 0 to `count` - 1.
Column Numbers(size_t count);
// The columns must be of one size.
Values MakeValues(std::vector<Var> variables, std::vector<Column> columns);

// A relation under construction. Nested relations take their variables from the same builder.
class PlanBuilder {
 public:
  Var NewVariable() { return variables_++; }
  Relation& relation() { return relation_; }
  void Add(Clause clause) { relation_.clauses.push_back(std::move(clause)); }
  void Add(Relation clauses);
  // Returns a new variable that holds `value`.
  Var Let(Expression value);
  Query Finish(std::vector<Var> outputs) &&;

 private:
  Relation relation_;
  Var variables_ = 0;
};

// The nodes that a plan starts from.
struct Sources {
  Operand node;
  Var row = 0;                 // The node's position. It stays unbound if there is one node.
  std::vector<Var> partition;  // Tells the nodes apart.
};

// One node becomes a constant, which spares a point read the join.
Sources AddSources(std::span<const NodeId> nodes, PlanBuilder& plan);

}  // namespace hopgraph::dql
