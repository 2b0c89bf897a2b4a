#pragma once

#include <map>

#include "base/child_context.h"

namespace hopgraph {

// One request's deadline and cancellation, in each namespace. Not thread-safe.
class SpaceContexts {
 public:
  explicit SpaceContexts(RequestContext& request) : request_(request) {}

  RequestContext& operator[](Namespace space) {
    return contexts_.try_emplace(space, request_, space).first->second;
  }

 private:
  RequestContext& request_;
  std::map<Namespace, ChildContext> contexts_;
};

}  // namespace hopgraph
