// What Dgraph's clients can ask of a coordinator.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "base/status.h"
#include "cluster/cluster.h"
#include "coordinator/mutation_basis.h"
#include "coordinator/write_turns.h"
#include "dql/mutation.h"
#include "dql_read/evaluate.h"

namespace hopgraph {

struct DqlOptions {
  TransactionId transaction = 0;  // 0 begins one.
  bool commit = false;            // Ends the transaction with this request.
  bool read_only = false;
  dql::AnswerOptions answer;
  // Each level's plan depends on the answer of the one before, so a query runs under kPlan too.
  // Mutations do not.
  Explain explain = Explain::kNo;
  bool optimize = true;
  bool one_message = false;  // An answer that is too large for gRPC fails, before any write.
};

struct DqlOutcome {
  std::string answer;  // As dql::Answer::body; empty if there was no query.
  std::map<std::string, uint64_t> touched;
  std::vector<std::pair<std::string, NodeId>> new_nodes;  // By the labels of their blank nodes.
  TransactionId transaction = 0;
  uint64_t committed_at = 0;  // 0 unless the request committed.
  std::string plans;          // If they were asked for.
};

struct DqlAlteration {
  enum class Type : uint8_t { kSchema, kDropAll, kDropData, kDropPredicate, kDropType };

  Type type = Type::kSchema;
  std::string text;         // The schema, or the name of what is dropped.
  bool background = false;  // Returns before the indexes are built.
};

// Aborted always means that the transaction is over and wrote nothing. Thread-safe.
class DqlService {
 public:
  // Both must outlive the service.
  DqlService(Cluster& cluster, WriteTurns& turns) : cluster_(cluster), turns_(turns) {}

  // Answers the query, then makes the mutations in order. A request that both begins and commits
  // its transaction is serializable, and is retried on conflict; any other has snapshot isolation.
  // The outcome is charged to `memory`.
  StatusOr<DqlOutcome> Run(RequestContext& context, const dql::Request& request,
                           const DqlOptions& options, Reservation& memory);

  // Commits the mutation that `derive` fills in, serializably, and calls it anew after a conflict.
  // The mutation has no condition, no variable and no wildcard for a predicate.
  using Deriver = absl::FunctionRef<Status(MutationBasis&, dql::Mutation&)>;
  StatusOr<DqlOutcome> Mutate(RequestContext& context, Deriver derive, Reservation& memory);

  // Returns the commit's timestamp.
  StatusOr<uint64_t> Commit(RequestContext& context, TransactionId transaction);
  Status Abort(RequestContext& context, TransactionId transaction);

  // Concerns only the default graph. The change stands even if waiting for its indexes fails.
  Status Alter(RequestContext& context, const DqlAlteration& alteration);

  // For the other writers of this coordinator.
  WriteTurns& turns() const { return turns_; }

 private:
  Cluster& cluster_;
  WriteTurns& turns_;
};

// Returns once the indexes of the predicates in `change` are built, or have been dropped.
Status AwaitIndexes(RequestContext& context, Cluster& cluster, const SchemaChange& change);

}  // namespace hopgraph
