// The answering end of the lines that carry calls. For this folder's .cc files only.
#pragma once

#include <memory>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "exec/environment.h"
#include "proto/internode.pb.h"

namespace grpc {
class ServerBuilder;
}

namespace hopgraph {

// Thread-safe.
class CallHandler {
 public:
  virtual ~CallHandler() = default;
  // `context` has the caller's deadline, and is cancelled if the caller leaves. A hop's payloads
  // come and go through `hop`, and any other call's answer goes in `reply`.
  virtual Status Answer(RequestContext& context, const internode::Request& request,
                        MessageStream& hop, internode::Reply& reply) = 0;
};

// A call is answered on the thread that receives it, and an idle line has no thread. Thread-safe.
class LineService {
 public:
  // The first two arguments must outlive the result, and that the server.
  static std::unique_ptr<LineService> Make(CallHandler& handler, MemoryBudget& budget,
                                           grpc::ServerBuilder& builder);
  virtual ~LineService() = default;

  // Called once the server has started.
  virtual void Start() = 0;
  // Ends the idle lines, and from now on each other after its call, so that a server can shut down.
  virtual void HangUp() = 0;
  // Waits for every line to end. Called once the server has shut down, before it is destroyed.
  virtual void Stop() = 0;
};

}  // namespace hopgraph
