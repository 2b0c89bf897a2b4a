#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/request_context.h"

namespace hopgraph {

enum class RequestKind : uint8_t {
  kSparqlQuery,
  kSparqlUpdate,
  kDqlQuery,
  kDqlMutation,
  kObjectRead,
  kObjectWrite,
  kCommit,
  kAlter,
  kLoad,
  kExport,
  kAlgorithm,
  kLogin,
  kOther,
  kProbe,  // Is not recorded.
};

class RequestMonitor;

// What one request has done, for the metrics and the slow-query log. The layers below the server
// find it by its context. Their two calls are thread-safe, and do nothing for a context without
// one.
class RequestTrace {
 public:
  using Clock = RequestContext::Clock;

  explicit RequestTrace(RequestMonitor& monitor) : monitor_(monitor) {}
  RequestTrace(const RequestTrace&) = delete;
  RequestTrace& operator=(const RequestTrace&) = delete;
  ~RequestTrace();

  void Classify(RequestKind kind) { kind_ = kind; }
  void Describe(std::string_view text);
  // At most once. Both must outlive the trace.
  void Attach(const RequestContext& context, std::string_view user);
  // Records the request, unless that has been done.
  void Finish(const Status& outcome);

  // Says that what may have been taken for a query is an update.
  static void NoteUpdate(const RequestContext& context);
  // Says that one of the request's plans has run for so long. `describe` is called only if the
  // slow-query log may want it.
  static void NotePlan(const RequestContext& context, Clock::duration took,
                       absl::FunctionRef<std::string()> describe);

 private:
  struct Plan {
    Clock::duration took;
    std::string text;
  };

  void LogAsSlow(const Status& outcome, Clock::duration took);

  RequestMonitor& monitor_;
  const Clock::time_point start_ = Clock::now();
  RequestKind kind_ = RequestKind::kOther;
  const RequestContext* context_ = nullptr;
  std::string_view user_;
  std::string text_;
  bool text_is_whole_ = true;
  bool finished_ = false;
  std::mutex mutex_;         // Guards plans_.
  std::vector<Plan> plans_;  // The slowest first.
};

}  // namespace hopgraph
