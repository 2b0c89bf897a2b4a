#include "coordinator/pattern_reads.h"

#include <algorithm>

#include "plan/children.h"
#include "planner/scope.h"

namespace hopgraph {
namespace {

using VisitRead = absl::FunctionRef<void(const PatternRead&)>;

// Unbound for a variable.
Term ConstantOf(const Operand& operand) {
  const auto* constant = std::get_if<OwnedTerm>(&operand);
  return constant != nullptr ? constant->get() : Term{};
}

// The terms to which `tables` hold a variable, or null.
const Column* TermsOf(const Operand& operand, std::span<const Values* const> tables) {
  for (const Values* values : tables) {
    for (size_t i = 0; i < values->variables.size(); ++i) {
      const Column& terms = values->columns[i];
      if (operand == Operand(values->variables[i]) &&
          (terms.kinds() & KindBit(Kind::kUnbound)) == 0) {
        return &terms;
      }
    }
  }
  return nullptr;
}

bool MatchesWithoutSteps(const Path& path) {
  switch (path.type) {
    case Path::Type::kZeroOrOne:
    case Path::Type::kZeroOrMore:
      return true;
    case Path::Type::kSequence:
      return std::ranges::all_of(path.parts, MatchesWithoutSteps);
    default:
      return std::ranges::any_of(path.parts, MatchesWithoutSteps);
  }
}

void ForEachLink(const Path& path, VisitRead visit) {
  if (path.type == Path::Type::kNegatedSet) visit({});
  if (path.type == Path::Type::kLink) visit({path.predicates[0].get()});
  for (const Path& part : path.parts) ForEachLink(part, visit);
}

// Between two variables, a path of no steps matches every node of the graph, whatever statement
// brought it there.
bool MayMatchAnyNode(const PathPattern& pattern) {
  const bool one_end_is_given =
      ConstantOf(pattern.subject).bound() || ConstantOf(pattern.object).bound();
  const bool repeats_one_link =
      pattern.path.parts.size() == 1 && pattern.path.parts[0].parts.empty();
  return MatchesWithoutSteps(pattern.path) && !(one_end_is_given && repeats_one_link &&
                                                pattern.graph.type == GraphScope::Type::kDefault);
}

}  // namespace

void ForEachRead(const Relation& relation, VisitRead visit) {
  std::vector<const Values*> tables;  // That every row so far has joined.
  for (const Clause& clause : relation.clauses) {
    if (const auto* triple = std::get_if<TriplePattern>(&clause)) {
      visit({ConstantOf(triple->predicate), ConstantOf(triple->subject), ConstantOf(triple->object),
             TermsOf(triple->subject, tables), TermsOf(triple->object, tables)});
    } else if (const auto* pattern = std::get_if<PathPattern>(&clause)) {
      if (MayMatchAnyNode(*pattern)) visit({});
      ForEachLink(pattern->path, visit);
    } else if (const auto* graphs = std::get_if<NamedGraphs>(&clause)) {
      const Term graph = ConstantOf(graphs->graph.name);
      visit({Term::Node(kGraphRegistry), graph});
      // Under access control, which graphs a variable matches depends on their statements.
      if (!graph.bound()) visit({});
    } else if (const auto* values = std::get_if<Values>(&clause)) {
      tables.push_back(values);
    } else if (IsModifier(clause)) {
      tables.clear();
    }
    ForEachChild(clause, [&](const Relation& child) { ForEachRead(child, visit); });
  }
}

}  // namespace hopgraph
