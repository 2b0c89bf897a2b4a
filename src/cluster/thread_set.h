#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "base/status.h"

namespace hopgraph {

// Threads that end by themselves. Each that ends joins the one before it, so none pile up.
// Thread-safe.
class ThreadSet {
 public:
  // Waits for all of them, and for those that they start meanwhile.
  ~ThreadSet();

  // Fails with Unavailable if the system has no room for it.
  Status Start(std::function<void()> work);

 private:
  std::mutex mutex_;
  std::condition_variable ended_;
  std::list<std::thread> running_;
  std::thread last_ended_;
};

}  // namespace hopgraph
