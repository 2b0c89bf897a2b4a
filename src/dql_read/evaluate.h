// Answers a DQL query: compiles each of its levels to a plan, has the engine run that, and puts the
// lists that come back together.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "catalog/schema.h"
#include "dql/query.h"
#include "planner/run_query.h"
#include "term/names.h"

namespace hopgraph::dql {

// One snapshot, and the engine that reads it. Thread-safe.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual RequestContext& context() = 0;
  virtual const SchemaView& schema() = 0;
  virtual Names& names() = 0;
  virtual NodeId id_limit() = 0;
  // Whether the predicate is read from several servers, so that its lists arrive in no order.
  virtual bool IsDivided(NodeId /*predicate*/) { return false; }
  virtual Status Run(const Query& query, RowConsumer consume) = 0;
};

struct Variable {
  Column nodes;     // Ascending and distinct.
  Column values;    // One for each node; empty for a uid variable.
  OwnedTerm total;  // Instead of both, for an aggregate over a whole variable.
};

using Variables = std::map<std::string, Variable, std::less<>>;

enum class ReplyFormat : bool { kJson, kRdf };

struct AnswerOptions {
  ReplyFormat format = ReplyFormat::kJson;
  bool debug = false;  // Gives every node its uid.
};

struct Answer {
  std::string body;  // The JSON object that is the reply's `data`, or RDF text.
  Variables variables;
  std::map<std::string, uint64_t> touched;  // Dgraph's num_uids: nodes read, by predicate.
};

// `document` has passed CheckRequest. What the answer holds is charged to `memory`.
StatusOr<Answer> Evaluate(Engine& engine, const Document& document, const AnswerOptions& options,
                          Reservation& memory);

// The truth of a mutation's @if.
StatusOr<bool> Holds(const Condition& condition, const Variables& variables);

}  // namespace hopgraph::dql
