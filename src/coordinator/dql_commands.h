// What clients and the command line do in Dgraph's terms, alike in this process and through a
// server.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/byte_stream.h"
#include "base/request_context.h"
#include "base/status.h"
#include "coordinator/coordinator.h"
#include "loader/dgraph_files.h"
#include "planner/run_query.h"

namespace hopgraph {

struct DqlAlteration;

using WriteText = std::function<Status(std::string_view)>;

struct DqlText {
  std::string_view text;  // A query, a mutation or an upsert block.
  std::map<std::string, std::string, std::less<>> parameters;
  Explain explain = Explain::kNo;
  sparql::Allow allow = sparql::Allow::kEither;
  TransactionHandle transaction;  // Without one, the request is a transaction of its own.
};

// One load of any size, whose statements take effect together. Destroying it without a Commit, or
// after a Read that failed, leaves data and schema as they were.
class DgraphLoad {
 public:
  virtual ~DgraphLoad() = default;
  // Takes the plain text of the next file, and returns the number of its statements.
  virtual StatusOr<uint64_t> Read(ByteSource& source, const DgraphDocument& document) = 0;
  // Changes the schema, commits the statements, and waits for the indexes.
  virtual Status Commit() = 0;
};

struct DgraphExport {
  std::string schema;  // The text of the schema file.
  // The literals that the format cannot give back exactly, or that do not fit their type.
  uint64_t inexact_values = 0;
};

// Thread-safe.
class DqlCommands {
 public:
  // Both must outlive the result.
  static std::unique_ptr<DqlCommands> Make(Cluster& cluster, DqlService& service);
  virtual ~DqlCommands() = default;

  // Runs a request, writes the JSON that is the `data` of Dgraph's reply, and returns the plans if
  // they were asked for.
  virtual StatusOr<std::string> Run(RequestContext& context, const DqlText& request,
                                    const WriteText& write) = 0;
  virtual Status Alter(RequestContext& context, const DqlAlteration& alteration) = 0;

  // An interactive transaction, which SPARQL requests can take part in too.
  virtual StatusOr<TransactionHandle> Begin(RequestContext& context, bool read_only) = 0;
  // Returns Dgraph's commit_ts. A repeat returns the first outcome.
  virtual StatusOr<uint64_t> Commit(RequestContext& context,
                                    const TransactionHandle& transaction) = 0;
  virtual Status Abort(RequestContext& context, const TransactionHandle& transaction) = 0;

  // `context` must outlive the load.
  virtual StatusOr<std::unique_ptr<DgraphLoad>> BeginLoad(RequestContext& context,
                                                          const DgraphLoadOptions& options) = 0;
  // Writes one snapshot of the default graph, from one thread at a time.
  virtual StatusOr<DgraphExport> Export(RequestContext& context, DgraphFormat format,
                                        const WriteText& write) = 0;
};

// The two larger parts of the commands in this process.
StatusOr<std::unique_ptr<DgraphLoad>> BeginDgraphLoad(RequestContext& context, Cluster& cluster,
                                                      const DgraphLoadOptions& options);
StatusOr<DgraphExport> ExportDgraph(RequestContext& context, Cluster& cluster, DgraphFormat format,
                                    const WriteText& write);

}  // namespace hopgraph
