#pragma once

#include <algorithm>
#include <stop_token>

#include "base/request_context.h"

namespace hopgraph {

// A context that is cancelled with something else. It counts its own calls.
class ChildContext final : public RequestContext {
 public:
  ChildContext(MemoryBudget& budget, const std::stop_token& stop,
               Clock::time_point deadline = Clock::time_point::max(),
               Namespace space = kDefaultNamespace)
      : RequestContext(budget, deadline, space), on_stop_(stop, Canceller{this}) {}
  // A part of `parent` that ends no later than `deadline`.
  ChildContext(const RequestContext& parent, Clock::time_point deadline)
      : ChildContext(parent.budget(), parent.stop_token(), std::min(deadline, parent.deadline()),
                     parent.space()) {}
  // A part of `parent` in another namespace.
  ChildContext(const RequestContext& parent, Namespace space)
      : ChildContext(parent.budget(), parent.stop_token(), parent.deadline(), space) {}

 private:
  struct Canceller {
    void operator()() const { context->Cancel(); }
    RequestContext* context;
  };

  const std::stop_callback<Canceller> on_stop_;
};

}  // namespace hopgraph
