#pragma once

#include <functional>
#include <map>
#include <stop_token>

#include "base/request_context.h"

namespace hopgraph {

// One request's deadline and cancellation, in each namespace. Not thread-safe.
class SpaceContexts {
 public:
  explicit SpaceContexts(RequestContext& request) : request_(request) {}

  RequestContext& operator[](Namespace space) {
    return contexts_.try_emplace(space, request_, space).first->second.context;
  }

 private:
  struct Linked {
    Linked(const RequestContext& request, Namespace space)
        : context(request.budget(), request.deadline(), space),
          on_cancel(request.stop_token(), [this] { context.Cancel(); }) {}

    RequestContext context;
    std::stop_callback<std::function<void()>> on_cancel;
  };

  RequestContext& request_;
  std::map<Namespace, Linked> contexts_;
};

}  // namespace hopgraph
