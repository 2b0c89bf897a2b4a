#include "base/parallel.h"

#include <sched.h>

#include <thread>
#include <utility>
#include <vector>

namespace hopgraph {
namespace {

class Helpers {
 public:
  // Never destroyed, so that a task may outlast main().
  static Helpers& Instance() {
    static auto* const helpers = new Helpers(CoreCount() - 1);
    return *helpers;
  }

  bool idle() const { return idle_.load(std::memory_order_relaxed) > 0; }

  // Reserves an idle helper, which the caller must then Start.
  bool Claim() {
    size_t idle = idle_.load();
    while (idle > 0 && !idle_.compare_exchange_weak(idle, idle - 1)) {
    }
    return idle > 0;
  }

  void Start(std::function<void()> task) {
    {
      const std::lock_guard lock(mutex_);
      tasks_.push_back(std::move(task));
    }
    started_.notify_one();
  }

 private:
  explicit Helpers(size_t count) : idle_(count) {
    for (size_t i = 0; i < count; ++i) std::thread([this] { Work(); }).detach();
  }

  [[noreturn]] void Work() {
    while (true) {
      std::unique_lock lock(mutex_);
      started_.wait(lock, [this] { return !tasks_.empty(); });
      const std::function<void()> task = std::move(tasks_.back());
      tasks_.pop_back();
      lock.unlock();
      task();
      ++idle_;
    }
  }

  std::atomic<size_t> idle_;
  std::mutex mutex_;
  std::condition_variable started_;
  std::vector<std::function<void()>> tasks_;
};

}  // namespace

size_t CoreCount() {
  static const size_t count = [] {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  }();
  return count;
}

bool TaskGroup::HelperIdle() { return Helpers::Instance().idle(); }

bool TaskGroup::TryRun(std::function<Status()> task) {
  if (!Helpers::Instance().Claim()) return false;
  {
    const std::lock_guard lock(mutex_);
    ++running_;
  }
  Helpers::Instance().Start([this, task = std::move(task)]() mutable {
    const Status status = task();
    task = nullptr;  // What it captured may not outlive Wait().
    const std::lock_guard lock(mutex_);
    status_.Update(status);
    failed_ = !status_.ok();
    --running_;
    finished_.notify_all();
  });
  return true;
}

Status TaskGroup::Wait() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this] { return running_ == 0; });
  return status_;
}

Status ParallelFor(size_t count, absl::FunctionRef<Status(size_t)> body) {
  std::atomic<size_t> next = 0;
  TaskGroup helpers;
  std::function<Status()> work = [&] {
    for (size_t i = next++; i < count; i = next++) {
      if (next < count && TaskGroup::HelperIdle()) helpers.TryRun(work);
      if (Status status = body(i); !status.ok()) {
        next = count;
        return status;
      }
    }
    return OkStatus();
  };
  Status status = work();
  status.Update(helpers.Wait());
  return status;
}

}  // namespace hopgraph
