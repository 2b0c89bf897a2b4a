#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/request_context.h"
#include "base/status.h"
#include "cluster/cluster.h"
#include "coordinator/algorithm_request.h"
#include "formats/result_writer.h"
#include "planner/run_query.h"
#include "sparql/parser.h"
#include "term/quads.h"

namespace hopgraph {

class DqlService;
namespace analytics {
class Library;
}

// An interactive transaction, as its client holds it.
struct TransactionHandle {
  TransactionId id = 0;  // 0 for none.
  std::string ticket;    // What a server with access control asks for.
};

struct SparqlRequest {
  using Allow = sparql::Allow;

  std::string_view text;
  Allow allow = Allow::kEither;
  std::string base_iri;
  // The protocol's dataset. If either is set, they replace FROM and FROM NAMED, or stand for USING
  // and USING NAMED.
  std::vector<std::string> default_graphs;
  std::vector<std::string> named_graphs;
  Explain explain = Explain::kNo;
  bool optimize = true;
  sparql::Parameters parameters;
  TransactionHandle transaction;
};

struct SparqlOutcome {
  bool was_update = false;
  std::string plan;  // If it was asked for.
};

// The part of the dataset that a load or an export concerns.
struct GraphTarget {
  enum class Type : uint8_t { kDataset, kDefault, kNamed };

  Type type = Type::kDataset;
  std::string iri;  // Of kNamed.
};

// One atomic load of any size. Destroying it without a Commit leaves the data as it was.
class Load {
 public:
  virtual ~Load() = default;
  // Nodes are kName terms, and each statement goes to the graph that it names. Fails with
  // InvalidArgument on what is not an RDF statement. Thread-safe.
  virtual Status Add(const Quads& quads) = 0;
  virtual Status Commit() = 0;
};

// What SERVICE and LOAD reach. Thread-safe.
class RemoteSources : public ServiceClient {
 public:
  // Fetches and parses a document, with the statements of its default graph going to `graph`.
  virtual Status Fetch(RequestContext& context, std::string_view iri, std::string_view graph,
                       const std::function<Status(Quads)>& emit) = 0;
};

// Runs requests against a cluster. Keeps no state that matters. Thread-safe.
class Coordinator {
 public:
  // Without `remote`, SERVICE and LOAD are refused. Without `library`, there are only the built-in
  // algorithms. All must outlive the coordinator.
  static std::unique_ptr<Coordinator> Make(Cluster& cluster, RemoteSources* remote,
                                           const analytics::Library* library = nullptr);
  virtual ~Coordinator() = default;

  virtual Status Ready() = 0;
  // Null for a coordinator in another process.
  virtual DqlService* dql() { return nullptr; }
  // This coordinator, as it is for one request that reaches its cluster through `view`. Both must
  // outlive the result. Null for a coordinator in another process.
  virtual std::unique_ptr<Coordinator> Through(Cluster& /*view*/) { return nullptr; }

  // Runs a query, whose result goes to `sink`, or an update, which leaves `sink` alone, as does
  // Explain::kPlan. An update is atomic. Outside a transaction it is also serializable, and is
  // retried on conflict.
  virtual StatusOr<SparqlOutcome> Sparql(RequestContext& context, const SparqlRequest& request,
                                         ResultSink& sink) = 0;

  // Streams the algorithm's result to `sink`, or else writes it back in one commit.
  virtual Status RunAlgorithm(RequestContext& context, const AlgorithmRequest& request,
                              ResultSink& sink) = 0;

  // The load creates `target` if it is a named graph, and with `replace` empties it first, in the
  // same commit. `context` must outlive the load.
  virtual StatusOr<std::unique_ptr<Load>> BeginLoad(RequestContext& context,
                                                    const GraphTarget& target, bool replace) = 0;

  // Streams one snapshot of `target`; a single graph comes as triples. Fails with NotFound, before
  // it touches `sink`, for a named graph that does not exist.
  virtual Status Export(RequestContext& context, const GraphTarget& target, ResultSink& sink) = 0;
};

}  // namespace hopgraph
