// What a query means, as plain data. Every front end emits this; the planner decides how to run it.
// Front ends give nodes as kName terms, which the planner resolves.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "plan/expression.h"
#include "term/column.h"
#include "term/text_arena.h"

namespace hopgraph {

using Operand = std::variant<Var, OwnedTerm>;

// The graphs in which a pattern is matched.
struct GraphScope {
  enum class Type : uint8_t {
    kDefault,  // The store's default graph.
    kNamed,    // The graph `name`. If `among` is set, only the graphs in it.
    kMerged,   // The set union of the graphs in `among`, as FROM makes it.
    kFacets,   // The default graph's edges that have facets. `name` is a variable for them, packed.
  };

  Type type = Type::kDefault;
  Operand name;
  std::optional<std::vector<OwnedTerm>> among;
};

struct Path {
  enum class Type : uint8_t {
    kLink,         // predicates[0].
    kNegatedSet,   // Any predicate but `predicates`, forwards.
    kInverse,      // Of parts[0], as are the three repetitions.
    kSequence,     // Of two or more parts.
    kAlternative,  // Of two or more parts.
    kZeroOrOne,
    kZeroOrMore,
    kOneOrMore,
  };

  Type type = Type::kLink;
  std::vector<OwnedTerm> predicates;
  std::vector<Path> parts;
};

struct Clause;

// A multiset of rows: one row that binds nothing, transformed by each clause in turn.
struct Relation {
  std::vector<Clause> clauses;
};

// The clauses. Those down to Service join the rows so far with something that is evaluated on its
// own, blind to them. Rows join if they agree on every variable that both bind.

struct TriplePattern {
  Operand subject;
  Operand predicate;
  Operand object;
  GraphScope graph;
};

struct PathPattern {
  Operand subject;
  Path path;
  Operand object;
  GraphScope graph;
};

// One row for each named graph, empty ones too, that a kNamed scope allows.
struct NamedGraphs {
  GraphScope graph;
};

struct Values {
  std::vector<Var> variables;
  std::vector<Column> columns;  // One for each variable; they own their text.
  size_t rows = 0;
};

// A nested group or a subquery.
struct Join {
  Relation right;
};

struct Union {
  std::vector<Relation> branches;
};

// The answer of another SPARQL endpoint to `query`, whose columns `names` become `variables`.
struct Service {
  Operand endpoint;
  std::string query;
  std::vector<std::string> names;
  std::vector<Var> variables;
  bool silent = false;
};

// A left join. The conditions see the variables of both sides.
struct Optional {
  Relation right;
  std::vector<Expression> conditions;
};

// Drops each row that joins with a row of `right` and shares a bound variable with it. `ignored`
// variables must agree but do not count as shared.
struct Minus {
  Relation right;
  std::vector<Var> ignored;
};

// Keeps the rows whose condition is true. A kExists pattern sees the row's variables.
struct Filter {
  Expression condition;
};

// `variable` is bound in no row so far.
struct Bind {
  Var variable = 0;
  Expression value;
};

// One row for each distinct value of `keys`, with those and the aggregates. Without keys there is
// one row, even for no input.
struct Group {
  std::vector<Var> keys;
  std::vector<Aggregate> aggregates;
};

// Replaces the rows with those of an algorithm, run on the graph that `statements` make of them.
struct Invoke {
  std::string algorithm;                           // Its IRI, or its name.
  std::vector<OwnedTerm> arguments;                // An unbound one takes its default.
  std::vector<std::array<Operand, 3>> statements;  // Source, predicate or weight, and target.
  std::vector<Var> results;                        // Its first columns. No row so far binds them.
};

// Unbinds every other variable.
struct Project {
  std::vector<Var> variables;
};

// Keeps the first of equal rows.
struct Distinct {};

struct SortKey {
  Var variable = 0;
  bool descending = false;
  bool unbound_last = false;  // In both directions, as DQL has it. SPARQL counts unbound lowest.
};

// The order lasts through Project, Distinct and Slice.
struct Sort {
  std::vector<SortKey> keys;
};

// Counts apart for each distinct value of `partition`.
struct Slice {
  uint64_t offset = 0;
  std::optional<uint64_t> limit;
  std::vector<Var> partition;
};

struct Clause
    : std::variant<TriplePattern, PathPattern, NamedGraphs, Values, Join, Union, Service, Optional,
                   Minus, Filter, Bind, Group, Invoke, Project, Distinct, Sort, Slice> {
  using variant::variant;
};

// A relation and the columns wanted of it.
struct Query {
  Relation relation;
  std::vector<Var> outputs;
  // One for each variable, without "?". They only label plans, and need not be distinct.
  std::vector<std::string> variable_names;
  // One of the engine's own checks, which reads no more than one statement or than the request
  // writes. Anchored mode lets it pass.
  bool own_check = false;
};

}  // namespace hopgraph
