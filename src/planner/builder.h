// Turns a rewritten relation into a pipeline. The steps come out with every variable that they may
// bind as their outputs, and outside any hop: later passes prune and place them.
#pragma once

#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>

#include <list>
#include <span>
#include <vector>

#include "plan/pipeline.h"
#include "planner/join_order.h"
#include "planner/planning_context.h"
#include "planner/scope.h"

namespace hopgraph {

// A pipeline under construction, and what is known of the rows at its end.
struct Frame {
  Pipeline pipeline;
  Bindings bindings;
  Estimate estimate;
  VarSet in_default_graph;  // Sure to be bound to a subject or object of the default graph.
  VarSet parameters;        // What an enclosing EXISTS lets every pattern inside it see.
  bool unit = true;         // There is exactly one row, and it binds nothing.
  bool may_block = true;    // False where rows should flow on as they come.

  // A frame for a nested pipeline that starts from these rows.
  Frame Fork() const {
    return {{}, bindings, estimate, in_default_graph, parameters, unit, may_block};
  }
  // The bindings and the estimate must already be those after the action.
  void Add(Step::Action action) {
    pipeline.steps.push_back(
        {std::move(action), bindings.possible.List(), /*id=*/0, estimate.rows});
    unit = false;
  }
};

// A filter of the current stretch between modifiers. It may run as soon as `required` is certain.
struct PendingFilter {
  const Expression* condition = nullptr;
  VarSet required;
  bool movable = true;
  bool done = false;
};
using PendingFilters = std::vector<PendingFilter>;

// In every method, `needed` is what is read afterwards. It only guides costs.
class Builder {
 public:
  Builder(const RequestContext& request, PlanningContext& context)
      : request_(request), context_(context), memory_(request.budget()) {}

  // The first error sticks and stops all further work. The pipeline is then of no use.
  const Status& status() const { return status_; }

  // Runs the frame's rows through the clauses.
  void AddClauses(std::span<const Clause> clauses, const VarSet& needed, Frame& frame);

 private:
  // Counts the work of planning `clauses` more. False once planning has failed.
  bool Charge(size_t clauses, const Frame& frame);

  // builder.cc: the clauses that keep their order.
  static PendingFilters FiltersBeforeModifier(std::span<const Clause> clauses, Bindings bindings);
  void AddReadyFilters(PendingFilters& filters, bool costly_too, Frame& frame);
  void AddFilter(const Expression& condition, Frame& frame);
  void AddBind(const Bind& bind, Frame& frame);
  void AddOptional(const Optional& optional, const VarSet& needed, Frame& frame);
  void AddMinus(const Minus& minus, Frame& frame);
  static void AddModifier(std::span<const Clause> clauses, Frame& frame);
  // Returns `expression` with each EXISTS replaced by a variable that added steps bind.
  Expression MarkExists(Expression expression, Frame& frame);
  void AddExists(const Relation& pattern, Correlate::Mode mode, std::vector<Var> results,
                 Frame& frame);
  // Keeps, perhaps several times, the rows that have a match. `may_block` is the outer frame's.
  void AddMatching(const Relation& pattern, bool may_block, Frame& frame);
  void AddCorrelate(Correlate::Mode mode, std::vector<Var> results,
                    absl::FunctionRef<void(Frame&)> add_right, Frame& frame);

  // builder_joins.cc: the clauses that commute.
  // `top` is set if only the first rows in its order will be wanted.
  void AddJoins(std::span<const Clause> joins, PendingFilters& filters, const VarSet& needed,
                const std::optional<Shortlist>& top, Frame& frame);
  // Adds the pattern that `clauses` begin with, if an hnsw index serves them.
  bool AddNearest(std::span<const Clause> clauses, Frame& frame);
  JoinUnit Describe(const Clause& join, const Frame& frame);
  const Estimate& EstimateAlone(const Relation& relation);
  void AddJoin(const Clause& join, const VarSet& needed, Frame& frame);
  void AddPattern(const TriplePattern& pattern, std::vector<ValueBound> bounds, Frame& frame);
  void AddSearch(const TriplePattern& pattern, IndexSearch search, Frame& frame);
  void AddUnion(const Union& alternatives, const VarSet& needed, Frame& frame);
  // Joins the rows with a relation that must not see them, and then applies `filters`.
  void AddRelation(const Relation& right, std::span<const Clause> filters, const VarSet& needed,
                   Frame& frame);
  void AddRenamed(Relation right, const VarSet& leaks, const VarSet& needed, Frame& frame);
  void AddHashJoin(const Relation& right, const VarSet& needed,
                   std::optional<std::vector<Var>> must_share, Frame& frame);

  // builder_paths.cc
  void AddRepetition(const PathPattern& pattern, const VarSet& needed, Frame& frame);

  // Keeps a relation made while planning at one address, for estimates_.
  const Relation& Own(Relation relation) { return owned_.emplace_back(std::move(relation)); }

  const RequestContext& request_;
  PlanningContext& context_;
  Status status_;
  Reservation memory_;
  size_t unreserved_bytes_ = 0;
  size_t planned_clauses_ = 0;
  size_t estimate_depth_ = 0;  // Calls of EstimateAlone under way.
  std::list<Relation> owned_;
  absl::node_hash_map<const Relation*, Estimate> estimates_;
};

}  // namespace hopgraph
