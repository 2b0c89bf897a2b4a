// The two ends of the calls that a job makes in a cluster, as the transport sees them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "exec/environment.h"

namespace hopgraph::analytics {

class Library;

// The caller's end. Destroying it ends the call.
class NodeCall : public MessageStream {
 public:
  // Unblocks Read and Write, and stops the work on the other end. Thread-safe.
  virtual void Cancel() = 0;
};

// Starts a call, under the request's deadline and cancellation, whose other end is
// WorkerHost::Serve on the storage node at an address.
using CallNode =
    std::function<StatusOr<std::unique_ptr<NodeCall>>(RequestContext&, const std::string& address)>;

// The storage nodes, to a coordinator.
class WorkerNodes {
 public:
  // Those that answer now.
  std::function<StatusOr<std::vector<std::string>>(RequestContext&)> addresses;
  CallNode call;
};

// Runs workers on one storage node. Thread-safe.
class WorkerHost {
 public:
  // `library` must outlive the host.
  static std::unique_ptr<WorkerHost> Make(const Library& library, CallNode call);
  virtual ~WorkerHost() = default;

  // `context` must be cancelled when the caller leaves.
  virtual Status Serve(RequestContext& context, MessageStream& stream) = 0;
};

}  // namespace hopgraph::analytics
