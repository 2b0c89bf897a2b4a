// Which variables the parts of a query mention and bind: the facts on which every rewrite rests.
#pragma once

#include "plan/relation.h"
#include "plan/var_set.h"

namespace hopgraph {

struct Bindings {
  VarSet certain;   // Bound in every row.
  VarSet possible;  // Bound in some row, for all that is known.

  // Makes these the bindings after `clause`.
  void Apply(const Clause& clause);
  void JoinWith(const Bindings& other) {
    certain |= other.certain;
    possible |= other.possible;
  }
};

Bindings BindingsOf(const Relation& relation);
Bindings BindingsOf(const Clause& clause);

VarSet Mentioned(const Clause& clause);
VarSet Mentioned(const Relation& relation);
VarSet Mentioned(const Expression& expression);
VarSet Mentioned(const TriplePattern& pattern);

// True for the clauses that join with something independent, and so commute with each other.
bool IsJoin(const Clause& clause);
// True for the clauses that work on the rows as a whole, across which nothing moves.
bool IsModifier(const Clause& clause);

bool HasExists(const Expression& expression);
// True if evaluating the relation twice may give different rows.
bool IsVolatile(const Relation& relation);
// True for a filter that has no EXISTS and is not volatile.
bool IsPlainFilter(const Clause& clause);
// True if the relation's clauses mean the same anywhere among the joins of another.
bool MeansTheSameAmongJoins(const Relation& relation);

// The variables that keep a relation without modifiers from being run on outside rows instead of
// being joined with them: those among `outside` that it would wrongly see. It is meant to see
// `parameters`, as a pattern inside EXISTS is.
VarSet Leaks(const Relation& relation, const VarSet& outside, const VarSet& parameters);

}  // namespace hopgraph
