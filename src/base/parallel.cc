#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace hopgraph {
namespace {

// About what it costs to go to sleep and be woken. The next task of a query mostly comes sooner.
constexpr std::chrono::microseconds kWakefulness{100};

thread_local const TaskGroup* running_group = nullptr;

}  // namespace

class TaskGroup::Helpers {
 public:
  // Never destroyed, so that a task may outlast main().
  static Helpers& Instance() {
    static auto* const helpers = new Helpers(CoreCount() - 1);
    return *helpers;
  }

  bool idle() const { return idle_.load(std::memory_order_relaxed) > 0; }

  bool TryRun(TaskGroup& group, std::function<Status()> work) {
    const std::lock_guard lock(mutex_);
    // The latest is the likeliest to be awake.
    const auto found = std::find_if(waiting_.rbegin(), waiting_.rend(), [&](const Worker* worker) {
      return !worker->task && IsWithin(&group, worker->scope);
    });
    if (found == waiting_.rend()) return false;
    (*found)->task = {&group, std::move(work)};
    --idle_;
    ++group.running_;
    group.used_ = true;
    (*found)->Rouse();
    return true;
  }

  Status Wait(TaskGroup& group) {
    Worker self{.scope = &group};
    std::unique_lock lock(mutex_);
    while (group.running_ > 0) {
      std::optional<Task> task = TakeBack(group);
      if (!task) {
        Enlist(self);
        task = AwaitTask(self, lock);
      }
      if (task) Run(*task, lock);
    }
    return group.status_;
  }

 private:
  struct Task {
    TaskGroup* group;
    std::function<Status()> work;
  };

  struct Worker {
    void Rouse() {
      roused = true;
      woken.notify_one();
    }

    const TaskGroup* scope = nullptr;  // The group that it waits for; null for a helper thread.
    std::optional<Task> task;          // It has not begun.
    std::atomic<bool> roused = false;
    std::condition_variable woken;
  };

  explicit Helpers(size_t count) {
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < count; ++i) {
      auto self = std::make_unique<Worker>();
      Enlist(*self);
      std::thread([this, self = std::move(self)] { Work(*self); }).detach();
    }
  }

  static bool IsWithin(const TaskGroup* group, const TaskGroup* scope) {
    while (group != scope && group != nullptr) group = group->parent_;
    return group == scope;
  }

  [[noreturn]] void Work(Worker& self) {
    for (std::unique_lock lock(mutex_);; Enlist(self)) {
      if (std::optional<Task> task = AwaitTask(self, lock)) Run(*task, lock);
    }
  }

  void Enlist(Worker& worker) {
    worker.roused = false;
    waiting_.push_back(&worker);
    ++idle_;
  }

  // Empty if the task was taken back, or if the worker's group has finished.
  std::optional<Task> AwaitTask(Worker& self, std::unique_lock<std::mutex>& lock) {
    const auto sleep_at = std::chrono::steady_clock::now() + kWakefulness;
    lock.unlock();
    while (!(self.roused && lock.try_lock()) && std::chrono::steady_clock::now() < sleep_at) {
      std::this_thread::yield();
    }
    if (!lock) lock.lock();
    self.woken.wait(lock, [&] { return self.roused.load(); });
    std::erase(waiting_, &self);
    if (!self.task) --idle_;
    return std::exchange(self.task, std::nullopt);
  }

  // A helper that is asleep, or has no core, may take longer to begin than the task would.
  std::optional<Task> TakeBack(const TaskGroup& group) {
    for (Worker* worker : waiting_) {
      if (!worker->task || worker->task->group != &group) continue;
      ++idle_;
      return std::exchange(worker->task, std::nullopt);
    }
    return std::nullopt;
  }

  void Run(Task& task, std::unique_lock<std::mutex>& lock) {
    TaskGroup& group = *task.group;
    lock.unlock();
    const TaskGroup* const outer = std::exchange(running_group, &group);
    const Status status = task.work();
    task.work = nullptr;  // What it captured may not outlive Wait().
    running_group = outer;
    lock.lock();
    group.status_.Update(status);
    group.failed_ = !group.status_.ok();
    if (--group.running_ > 0) return;
    for (Worker* worker : waiting_) {
      if (worker->scope == &group) worker->Rouse();
    }
  }

  std::mutex mutex_;
  std::vector<Worker*> waiting_;
  std::atomic<size_t> idle_ = 0;  // Those of them that have no task.
};

size_t CoreCount() {
  static const size_t count = [] {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  }();
  return count;
}

TaskGroup::TaskGroup() : parent_(running_group) {}

bool TaskGroup::HelperIdle() { return Helpers::Instance().idle(); }

bool TaskGroup::TryRun(std::function<Status()> task) {
  return HelperIdle() && Helpers::Instance().TryRun(*this, std::move(task));
}

Status TaskGroup::Wait() { return used_ ? Helpers::Instance().Wait(*this) : OkStatus(); }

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
