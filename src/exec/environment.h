// What the executor needs from the layers above it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/request_context.h"
#include "base/status.h"
#include "catalog/write_set.h"
#include "storage/list_reader.h"
#include "term/names.h"

namespace hopgraph {

// One end of a flow-controlled stream of messages. One thread may read while another writes. Both
// block, and both return false once the stream has ended or broken.
class MessageStream {
 public:
  virtual ~MessageStream() = default;
  virtual bool Read(std::string& message) = 0;
  // `last` also closes this direction, at no further cost.
  virtual bool Write(std::string message, bool last) = 0;
};

// The caller's end of one hop. Destroying it before Finish cancels it. The messages that are
// written may arrive joined into one.
class HopCall : public MessageStream {
 public:
  // Unblocks Read and Write, and stops the work on the other end. Thread-safe.
  virtual void Cancel() = 0;
  // The outcome. Called once, after Read has returned false and all writing has stopped.
  virtual Status Finish() = 0;
};

// The data that one request reads: one snapshot of every tablet. Thread-safe.
class DataSource {
 public:
  virtual ~DataSource() = default;

  virtual Names& names() = 0;
  // Every node in the snapshot has a lower id.
  virtual NodeId id_limit() const = 0;
  // The tablets of `server` if it is this process, and otherwise null.
  virtual const StoreView* LocalView(ServerId server) = 0;
  // Starts one call, under the request's deadline and cancellation, whose other end is ServeHop on
  // `server` at this snapshot. The hop reads only `predicates`, or any tablet if that is empty.
  virtual StatusOr<std::unique_ptr<HopCall>> StartHop(ServerId server,
                                                      std::span<const NodeId> predicates) = 0;
};

// Asks other SPARQL endpoints. Thread-safe.
class ServiceClient {
 public:
  struct Answer {
    std::vector<Column> columns;  // One for each name asked for, with nodes as kName terms.
    size_t rows = 0;
  };

  virtual ~ServiceClient() = default;
  virtual StatusOr<Answer> Select(RequestContext& context, std::string_view endpoint,
                                  std::string_view query, std::span<const std::string> names) = 0;
};

}  // namespace hopgraph
