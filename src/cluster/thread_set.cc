#include "cluster/thread_set.h"

#include <system_error>
#include <utility>

namespace hopgraph {

ThreadSet::~ThreadSet() {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [this] { return running_.empty(); });
  lock.unlock();
  if (last_ended_.joinable()) last_ended_.join();
}

Status ThreadSet::Start(std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  const auto place = running_.emplace(running_.end());
  try {
    *place = std::thread([this, place, work = std::move(work)] {
      work();
      std::unique_lock ending(mutex_);
      std::thread before = std::exchange(last_ended_, std::move(*place));
      running_.erase(place);
      ended_.notify_all();
      ending.unlock();
      if (before.joinable()) before.join();
    });
  } catch (const std::system_error& error) {
    running_.erase(place);
    return Unavailable("cannot start a thread: {}", error.what());
  }
  return OkStatus();
}

}  // namespace hopgraph
