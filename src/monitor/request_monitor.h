#pragma once

#include <chrono>
#include <memory>
#include <string_view>

#include "monitor/request_trace.h"

namespace hopgraph {

class Scrape;

// The metrics of the requests that one server has finished. Their labels are constants, so they
// name no user, namespace or predicate, and cannot grow in number. Thread-safe.
class RequestMonitor {
 public:
  // Queries that take at least `slow` are logged. Zero means none.
  explicit RequestMonitor(std::chrono::duration<double> slow);
  ~RequestMonitor();

  bool IsSlow(RequestTrace::Clock::duration took) const {
    return slow_.count() > 0 && took >= slow_;
  }
  // `context` is null for a request that ended before its work began.
  void Record(RequestKind kind, const Status& outcome, std::chrono::duration<double> took,
              const RequestContext* context, bool slow);
  void Collect(Scrape& scrape) const;

 private:
  struct Metrics;

  const std::chrono::duration<double> slow_;
  const std::unique_ptr<Metrics> metrics_;
};

// As labels and logs have them.
std::string_view NameOf(RequestKind kind);
std::string_view OutcomeName(const Status& outcome);

}  // namespace hopgraph
