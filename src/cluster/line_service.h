// The answering end of the lines that carry calls. For this folder's .cc files only.
#pragma once

#include <memory>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "exec/environment.h"
#include "proto/internode.pb.h"

namespace grpc {
class Service;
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

// Gives each line a thread, which reads a call, answers it and waits for the next. Thread-safe.
class LineService {
 public:
  // Both arguments must outlive the result.
  static std::unique_ptr<LineService> Make(CallHandler& handler, MemoryBudget& budget);
  virtual ~LineService() = default;

  virtual grpc::Service& service() = 0;
  // Ends the idle lines, and from now on each other after its call, so that a server can shut down.
  virtual void HangUp() = 0;
};

}  // namespace hopgraph
