// A short notation for terms and expressions, and a query to evaluate them in.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "expr/evaluator.h"
#include "status_matchers.h"

namespace hopgraph {

// Terms are 1, 1.5, 1e0, true, 'a', 'a'@en, '2000-01-01'^^date, <a:b>, _:b, #16 (a node) and UNDEF.
// Expressions are in prefix form, such as (+ ?0 (xsd:integer '1')).
Expression ParseExpression(std::string_view text);
OwnedTerm ParseTerm(std::string_view text);
Column ParseColumn(std::string_view terms);

// Terms of every kind and space, with the values at which arithmetic and rounding change.
const Column& AwkwardTerms();

Batch BatchOf(std::vector<Column> columns);

// Knows #16 as <a:known>, #17 as _:b17 and #18 as xsd:integer.
class FewNames final : public Names {
 public:
  StatusOr<Column> ToIds(RequestContext& context, const Column& terms, NodeId id_limit) override;
  StatusOr<Column> ToNames(RequestContext& context, const Column& terms) override;

  int calls = 0;
};

class QueryTest : public testing::Test {
 protected:
  StatusOr<Column> Evaluate(const Expression& expression, const Batch& batch = {.rows = 1});
  StatusOr<Column> Evaluate(std::string_view text, const Batch& batch = {.rows = 1}) {
    return Evaluate(ParseExpression(text), batch);
  }

  MemoryBudget budget_{size_t{256} << 20};
  RequestContext request_{budget_};
  FewNames names_;
  EvaluationContext context_{request_, names_, 100};
};

void PrintTo(const Column& column, std::ostream* out);

}  // namespace hopgraph
