#pragma once

#include <chrono>
#include <string>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "cluster/cluster.h"
#include "coordinator/coordinator.h"

namespace hopgraph {

using Seconds = std::chrono::duration<double>;

// The deadline of a request that starts now. Zero, or more than a year, means none.
inline RequestContext::Clock::time_point DeadlineAfter(Seconds timeout) {
  using Clock = RequestContext::Clock;
  if (timeout <= Seconds::zero() || timeout > std::chrono::years(1))
    return Clock::time_point::max();
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout);
}

// As the Hopgraph-Calls header gives them.
inline std::string DescribeCalls(const RequestContext& context) {
  return fmt::format("hops={}, total={}", context.hop_calls(), context.total_calls());
}

// What the HTTP and gRPC interfaces serve. Its parts must outlive them.
struct Backend {
  Coordinator& coordinator;  // One of this process.
  Cluster& cluster;
  MemoryBudget& budget;
  // For queries and updates that bring no deadline of their own.
  Seconds query_timeout;
};

}  // namespace hopgraph
