#pragma once

#include <optional>

#include "base/clock.h"
#include "base/request_context.h"

namespace hopgraph {

// Lets a subscription outlast a failover, but not a coordinator that stays cut off.
class Outage {
 public:
  // After a failure that may pass. Pauses, and returns whether to try again.
  bool Outlast(const RequestContext& context) {
    constexpr std::chrono::seconds kLongest{30};
    constexpr std::chrono::milliseconds kPause{100};
    const RequestContext::Clock::time_point now = RequestContext::Clock::now();
    if (!since_) since_ = now;
    return now - *since_ < kLongest && Pause(context.stop_token(), kPause);
  }
  void End() { since_.reset(); }

 private:
  std::optional<RequestContext::Clock::time_point> since_;
};

}  // namespace hopgraph
