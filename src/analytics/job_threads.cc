#include "analytics/job_threads.h"

#include <unistd.h>

#include "analytics/failure.h"
#include "base/parallel.h"

namespace hopgraph::analytics {

Status RunBehindQueries(absl::FunctionRef<Status()> body) {
  constexpr int kNiceness = 10;
  // The first use starts the queries' helpers, which must not inherit the lower priority.
  TaskGroup::HelperIdle();
  Status status;
  std::thread([&] {
    // On Linux this concerns one thread, and raising it is always allowed.
    [[maybe_unused]] const int niceness = nice(kNiceness);
    status = Catch(body);
  }).join();
  return status;
}

void JobThreads::Run(size_t tasks, Body body) {
  std::unique_lock lock(mutex_);
  while (helpers_.size() + 1 < std::min(tasks, lanes_)) {
    helpers_.emplace_back(
        [this, lane = helpers_.size() + 1](const std::stop_token& stop) { Help(stop, lane); });
  }
  body_ = &body;
  tasks_ = tasks;
  next_task_ = 0;
  lock.unlock();
  if (tasks > 1) started_.notify_all();
  Drain(0);
  lock.lock();
  finished_.wait(lock, [this] { return helping_ == 0; });
  body_ = nullptr;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void JobThreads::Help(const std::stop_token& stop, size_t lane) {
  std::unique_lock lock(mutex_);
  while (started_.wait(lock, stop, [this] { return body_ != nullptr && next_task_ < tasks_; })) {
    ++helping_;
    lock.unlock();
    Drain(lane);
    lock.lock();
    if (--helping_ == 0) finished_.notify_one();
  }
}

void JobThreads::Drain(size_t lane) {
  try {
    for (size_t task = next_task_++; task < tasks_; task = next_task_++) {
      Require(context_.Check());
      (*body_)(task, lane);
    }
  } catch (...) {
    next_task_ = tasks_;
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
}

}  // namespace hopgraph::analytics
