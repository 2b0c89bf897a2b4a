// How a query runs: the planner's output and the executor's input. Constant nodes are kNode terms
// if they have an id in the snapshot.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/ids.h"
#include "index/token_query.h"
#include "plan/relation.h"

namespace hopgraph {

struct Step;

// Each step transforms the rows of the one before. Who runs the pipeline gives the first its rows.
struct Pipeline {
  std::vector<Step> steps;
};

// `object comparison constant`, known to be required by a later filter.
struct ValueBound {
  Op comparison = Op::kEqual;
  OwnedTerm constant;
};

// Takes the subjects of a pattern from an index. Where that cannot answer, the pattern is scanned.
struct IndexSearch {
  std::variant<TokenQuery, NearestQuery> query;
  // Of the object alone. Only the statements that meet it come out, with or without the index.
  std::optional<Expression> condition;
  bool tokens_suffice = false;  // A value whose tokens satisfy the query meets the condition.
};

// Takes a part of each subject's list in the default graph, without reading the rest. The pattern
// has only variables, and every row binds its subject to a node. The planner makes none of these.
struct ListPart {
  enum class Type : uint8_t {
    kLiterals,  // Of every predicate, which it binds.
    // The edges whose time is in [low, high], newest first and then by ascending object: `limit` of
    // them after the first `skip`. Every row binds those four to integers, and the predicate. The
    // scope is kFacets, but an edge needs none. One more row binds only `total`, the number in
    // [low, high].
    kNewest,
  };

  Type type = Type::kLiterals;
  Var high = 0;
  Var low = 0;
  Var skip = 0;
  Var limit = 0;
  Var total = 0;
};

// Joins each row with a pattern, through whichever lists suit the variables that the row binds. A
// variable predicate matches the tablets of `server` only.
struct Match {
  TriplePattern pattern;
  ServerId server = 0;
  // Lets a scan use the value index. Rows outside the bounds may still come out.
  std::vector<ValueBound> bounds;
  // Only for a constant predicate, the default graph, and two variables that no row binds.
  std::optional<IndexSearch> search;
  // Whether a scan should start from the objects that a later Shortlist likes best.
  bool best_first = false;
  std::optional<ListPart> part;
};

// Binds `variable` to the nodes that all the patterns allow, by intersecting their lists. Each has
// a constant predicate, the default graph, `variable` at one end and a bound term at the other. No
// row binds `variable`, and it is the subject of at least one.
struct Intersection {
  Var variable = 0;
  std::vector<TriplePattern> patterns;
  ServerId server = 0;
  // Leaves out the nodes that match one of these, which have the same form, and the terms of these
  // variables, which every row binds.
  std::vector<TriplePattern> excluded_patterns;
  std::vector<Var> excluded_terms;
};

// Joins each row with a table that is built once.
struct HashJoin {
  std::variant<Pipeline, Values, Service> table;
  std::vector<Var> shared;  // The variables that both sides may bind.
  // If set, two rows join only if both bind one of these.
  std::optional<std::vector<Var>> must_share;
};

// Numbers the rows in `row_number`, runs them through `right`, and sees which of them come out.
struct Correlate {
  enum class Mode : uint8_t {
    kOptional,  // Extends a row with each of its results, or keeps it as it is.
    kSemi,      // Keeps the rows that have a result.
    kAnti,      // Keeps the rows that have none.
    kMark,      // Binds results[0] to whether the row has one.
  };

  Mode mode = Mode::kOptional;
  Pipeline right;
  Var row_number = 0;
  std::vector<Var> inputs;   // What `right` reads of a row.
  std::vector<Var> results;  // What it adds.
};

// Runs every row through each branch.
struct Branches {
  std::vector<Pipeline> branches;
  bool overlap = false;  // Their hops are all called before any is waited for.
};

// Joins each row with the terms that repeating `edge` reaches from `source`, which every row binds.
// The search is breadth-first and runs `edge` once per level, on rows that bind `from`, `graph` if
// there is one, and `row_number`; it must bind `to`.
struct Closure {
  Operand source;
  Operand target;
  std::optional<Var> graph;
  bool reflexive = false;
  bool transitive = true;
  Pipeline edge;
  Var from = 0;
  Var to = 0;
  Var row_number = 0;
};

// Merges rows that agree on the step's outputs into one weighted row, so that the steps after it
// run once per distinct row.
struct Compact {};

// Keeps the first of the rows that agree on `variables`.
struct Deduplicate {
  std::vector<Var> variables;
};

// Sorts, and may drop all but the first `limit` rows of each distinct value of `partition`.
struct TopSort {
  std::vector<SortKey> keys;
  std::optional<uint64_t> limit;
  std::vector<Var> partition;
};

// Drops some of the rows that `limit` others, at least 1, beat on `key`. Once it has seen that
// many, the steps before it in the same process drop such rows too.
struct Shortlist {
  SortKey key;
  uint64_t limit = 1;
};

// Runs `fragment` on a storage node, in one call for all rows.
struct Hop {
  ServerId server = 0;
  Pipeline fragment;
  std::vector<NodeId> predicates;  // The tablets that it reads; empty if it may read any.
};

struct Step {
  using Action =
      std::variant<Match, Intersection, HashJoin, Correlate, Branches, Closure, Filter, Bind, Group,
                   Invoke, Compact, Project, Deduplicate, Shortlist, TopSort, Slice, Hop>;

  Action action;
  std::vector<Var> outputs;  // What later steps read, ascending. The step drops the rest.
  uint32_t id = 0;           // Dense within a plan; indexes its profile.
  double estimated_rows = 0;
};

// Calls `visit` on each pipeline directly inside a step, which may be const or not.
template <class StepType, class Visitor>
void ForEachNested(StepType& step, Visitor visit) {
  if (auto* join = std::get_if<HashJoin>(&step.action)) {
    if (auto* build = std::get_if<Pipeline>(&join->table)) visit(*build);
  } else if (auto* correlate = std::get_if<Correlate>(&step.action)) {
    visit(correlate->right);
  } else if (auto* fork = std::get_if<Branches>(&step.action)) {
    for (auto& branch : fork->branches) visit(branch);
  } else if (auto* closure = std::get_if<Closure>(&step.action)) {
    visit(closure->edge);
  } else if (auto* hop = std::get_if<Hop>(&step.action)) {
    visit(hop->fragment);
  }
}

// For std::visit with one lambda per alternative.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace hopgraph
