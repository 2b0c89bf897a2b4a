// Expressions, a batch at a time.
#pragma once

#include <memory>
#include <string>

#include "base/request_context.h"
#include "base/status.h"
#include "plan/batch.h"
#include "plan/expression.h"
#include "term/names.h"

namespace hopgraph {

// What expressions need of their query. In a query, a node that has an id below `id_limit` is
// always a kNode and any other is always a kName, so terms compare without the dictionary.
struct EvaluationContext {
  RequestContext& request;
  Names& names;
  NodeId id_limit;
};

// A compiled expression. Thread-safe. Errors of the query language make a value unbound; a failed
// Status is a limit, a cancellation or a fault, and ends the query.
class Evaluator {
 public:
  // Constant nodes must already follow the rule above. `context` must outlive the evaluator.
  static StatusOr<std::unique_ptr<Evaluator>> Compile(const Expression& expression,
                                                      const EvaluationContext& context);
  virtual ~Evaluator() = default;

  // One value for each row. The column keeps its text alive and follows the rule for nodes.
  virtual StatusOr<Column> Evaluate(const Batch& batch) const = 0;
  // The ascending rows whose effective boolean value is true.
  virtual StatusOr<Selection> Select(const Batch& batch) const = 0;
};

// kBlankNode with a string gives one node for each string and row, within one expression. To share
// the nodes between expressions, bind BNODE() to a variable and pass that as a second argument.

// True if equal rows may get different values, as from RAND, UUID and BNODE.
bool IsVolatile(const Expression& expression);

// The expression as SPARQL, for plans.
std::string ToString(const Expression& expression, std::span<const std::string> variable_names);

}  // namespace hopgraph
