#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/request_context.h"

namespace hopgraph::analytics {

// Runs `body` on a new thread of lower priority, as are those that it starts, so that queries come
// first. Returns what it returns or throws.
Status RunBehindQueries(absl::FunctionRef<Status()> body);

// A job's own threads, which leave the shared helpers to queries. For one calling thread.
class JobThreads {
 public:
  using Body = absl::FunctionRef<void(size_t task, size_t lane)>;

  JobThreads(const RequestContext& context, size_t lanes) : context_(context), lanes_(lanes) {}

  size_t lanes() const { return lanes_; }
  // The caller is lane 0. Checks the request between tasks, and throws the first exception.
  void Run(size_t tasks, Body body);

 private:
  void Help(const std::stop_token& stop, size_t lane);
  void Drain(size_t lane);

  const RequestContext& context_;
  const size_t lanes_;
  std::mutex mutex_;
  std::condition_variable_any started_;
  std::condition_variable finished_;
  const Body* body_ = nullptr;  // Null once no helper may join the run.
  size_t tasks_ = 0;
  size_t helping_ = 0;
  std::atomic<size_t> next_task_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> helpers_;  // Started by the first run that can use them.
};

}  // namespace hopgraph::analytics
