#include "dql_write/stored_edges.h"

#include <algorithm>
#include <mutex>

#include "base/unique.h"

namespace hopgraph::dql {
namespace {

Values DistinctValues(Var variable, const Column& terms) {
  std::vector<Term> sorted;
  sorted.reserve(terms.size());
  for (size_t row = 0; row < terms.size(); ++row) sorted.push_back(terms[row]);
  SortUnique(sorted);
  Values values{.variables = {variable}, .rows = sorted.size()};
  Column& column = values.columns.emplace_back();
  for (const Term term : sorted) column.Append(term);
  column.RetainOwnersOf(terms);
  return values;
}

}  // namespace

Status VisitEdges(Engine& engine, EdgeSelection selection,
                  absl::FunctionRef<Status(Term subject, Term object)> visit) {
  constexpr Var kSubject = 0;
  constexpr Var kObject = 1;
  Query query{.outputs = {kSubject, kObject}, .variable_names = {"subject", "object"}};
  std::vector<Clause>& clauses = query.relation.clauses;
  if (selection.subjects) clauses.emplace_back(DistinctValues(kSubject, *selection.subjects));
  clauses.emplace_back(
      TriplePattern{kSubject, OwnedTerm(Term::Node(selection.predicate)), kObject, {}});
  if (selection.limit) clauses.emplace_back(Slice{.limit = selection.limit});
  query.own_check = selection.limit == 1;
  std::mutex mutex;
  return engine.Run(query, [&](std::span<const Column* const> columns, size_t count) -> Status {
    const std::lock_guard lock(mutex);
    for (size_t row = 0; row < count; ++row) {
      HG_RETURN_IF_ERROR(visit((*columns[0])[row], (*columns[1])[row]));
    }
    return OkStatus();
  });
}

StatusOr<OwnedTerm> AnyObject(Engine& engine, NodeId predicate) {
  OwnedTerm found;
  HG_RETURN_IF_ERROR(
      VisitEdges(engine, {.predicate = predicate, .limit = 1}, [&](Term, Term object) {
        found = OwnedTerm(object);
        return OkStatus();
      }));
  return found;
}

}  // namespace hopgraph::dql
