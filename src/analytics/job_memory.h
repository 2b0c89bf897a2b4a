#pragma once

#include <memory_resource>
#include <mutex>

#include "base/memory_budget.h"

namespace hopgraph::analytics {

// The memory of one job in one process. It takes at most three quarters of the budget, so that
// queries go on, and throws a Failure past that. Thread-safe.
class JobMemory final : public std::pmr::memory_resource {
 public:
  explicit JobMemory(MemoryBudget& budget) : most_(budget.limit() / 4 * 3), reserved_(budget) {}

 private:
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* memory, size_t bytes, size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  const size_t most_;
  std::mutex mutex_;
  Reservation reserved_;
};

}  // namespace hopgraph::analytics
