#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "base/request_context.h"

namespace hopgraph {

// Cancels requests whose callers have left, even while they compute. A synchronous gRPC handler is
// not told of that and has to ask, so one thread asks for all. Thread-safe.
class CancellationWatch {
  struct Watched {
    RequestContext* request;
    std::function<bool()> caller_left;
  };

 public:
  // Watches one request for as long as it lives.
  class Scope {
   public:
    Scope(CancellationWatch& watch, RequestContext& request, std::function<bool()> caller_left);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    CancellationWatch& watch_;
    std::list<Watched>::iterator position_;
  };

  CancellationWatch();

 private:
  std::mutex mutex_;
  std::list<Watched> watched_;
  std::jthread thread_;
};

}  // namespace hopgraph
