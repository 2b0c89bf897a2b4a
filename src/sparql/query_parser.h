// Patterns, expressions and SELECT contain each other, so one class parses all three:
// query_forms.cc, solutions.cc, patterns.cc, graph_calls.cc and expressions.cc.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "plan/relation.h"
#include "sparql/graph_scopes.h"
#include "sparql/request.h"
#include "sparql/term_reader.h"
#include "sparql/variables.h"

namespace hopgraph::sparql {

// Reads each `keyword` [NAMED] IRI.
Dataset ParseDataset(TermReader& in, std::string_view keyword);

// Parses one query, or the patterns of one update operation, straight into a plan.
class QueryParser {
 public:
  explicit QueryParser(TermReader& in) : in_(in) {}

  // At the query's first keyword. A dataset from the protocol replaces the query's own.
  Request ParseQuery(const Dataset& protocol);

  // '{', its content, and '}'.
  Relation ParseGroup();
  Var ReadVariable();
  Var HiddenVariable(std::string_view role);
  // Counts towards kMaxElements.
  void CountElements(size_t count = 1);
  // Ends the query, whose relation must already bind nothing but `outputs`.
  Query Finish(Relation relation, std::vector<Var> outputs, const Dataset& dataset);

 private:
  class PatternBuilder;

  // A group whose filters are not yet placed.
  struct GroupParts {
    Relation relation;
    std::vector<Expression> filters;
  };

  // The aggregates of one SELECT, and the assignments that must precede its Group.
  struct Grouping {
    Relation assignments;
    Group group;
  };

  struct Selected {
    Var variable = 0;
    std::optional<Expression> value;
    size_t offset = 0;
  };

  // What comes before a WHERE clause.
  struct Projection {
    bool everything = false;
    bool distinct = false;
    // SELECT may name only what its groups keep; the other forms may name anything.
    bool is_select = false;
    size_t offset = 0;
    std::vector<Selected> selected;
    Grouping grouping;
    std::vector<Var> outputs;  // Set by ParseSolutions.
  };

  struct BlankLabel {
    Var variable;
    size_t basic_pattern;
  };

  // query_forms.cc
  Request ParseSelect(const Dataset& protocol);
  Request ParseAsk(const Dataset& protocol);
  Request ParseConstruct(const Dataset& protocol);
  Request ParseDescribe(const Dataset& protocol);
  Dataset ParseFrom(const Dataset& protocol);
  Relation ParseWhere();
  Relation ParseSubquery();

  // solutions.cc
  Projection ParseProjection();
  // Applies the modifiers that follow `where`, which declared the variables since `mark`, and the
  // projection. Only the outputs stay in scope.
  Relation ParseSolutions(Relation where, size_t mark, Projection& projection);
  void ParseGroupKeys(size_t mark, Grouping& grouping);
  Sort ParseSortKeys(Grouping& grouping, Relation& assignments);
  Slice ParseSlice();
  void ApplyGrouping(size_t mark, Projection& projection, Relation& relation);
  void ApplyProjection(size_t mark, bool grouped, Projection& projection, Relation& relation);
  void CheckGrouped(size_t mark, const Expression& expression, size_t offset);

  // patterns.cc
  GroupParts ParseGroupParts();
  // Returns false if no element starts here.
  bool ParseElement(size_t mark, GroupParts& group);
  Clause ParseGroupOrUnion();
  Clause ParseGraph();
  Clause ParseService();
  Clause ParseBind(size_t mark);
  Clause ParseValues();
  // A group that binds nothing outside itself.
  Relation ParseSealedGroup();
  Operand ReadVariableOrIri();
  void CheckVariableCount();
  // Declares a variable that AS assigns, which must not be in scope yet.
  void DeclareAssigned(size_t mark, Var variable, size_t offset);

  // graph_calls.cc: CONSTRUCT, INVOKE and PRODUCING inside a group.
  Clause ParseGraphCall();

  // expressions.cc. Aggregates are allowed where there is a grouping to take them.
  Expression ParseExpression(Grouping* grouping);
  // An expression in parentheses or a call, as after FILTER.
  Expression ParseConstraint(Grouping* grouping);
  bool AtConstraint() const;
  Expression ParseLogical(Op op, Grouping* grouping);
  Expression ParseComparison(Grouping* grouping);
  Expression ParseSum(Grouping* grouping);
  Expression ParseProduct(Grouping* grouping);
  Expression ParseUnary(Grouping* grouping);
  Expression ParsePrimary(Grouping* grouping);
  Expression ParseBuiltIn(Grouping* grouping);
  Expression ParseExists();
  Expression ParseAggregate(AggregateOp op, Grouping* grouping);
  void ParseArguments(Grouping* grouping, std::vector<Expression>& arguments);
  // The expression's variable, or a hidden one that `assignments` now binds to it.
  Var AsVariable(Expression expression, std::string_view role, Relation& assignments);

  TermReader& in_;
  Variables variables_;
  size_t elements_ = 0;
  // A blank node label may be used in only one basic graph pattern.
  absl::flat_hash_map<std::string_view, BlankLabel> blank_labels_;
  size_t basic_patterns_ = 0;
  size_t graph_calls_ = 0;
};

}  // namespace hopgraph::sparql
