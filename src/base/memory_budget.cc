#include "base/memory_budget.h"

#include "base/trimming.h"

namespace hopgraph {

void MemoryBudget::Evict() {
  if (reserved() + cached() <= limit_) return;
  const std::lock_guard lock(mutex_);
  // Readers keep setting reference bits, so second chances are limited to one lap.
  size_t chances = clock_.size();
  while (!clock_.empty() && reserved() + cached() > limit_) {
    CacheCell& cell = *clock_.front();
    const std::lock_guard cell_lock(cell.mutex_);
    if (std::exchange(cell.referenced_, false) && chances > 0) {
      --chances;
      clock_.splice(clock_.end(), clock_, clock_.begin());
      continue;
    }
    clock_.pop_front();
    cell.value_.reset();
    cached_ -= cell.bytes_;
    ++evictions_;
  }
}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Status Reservation::Resize(size_t bytes) {
  if (bytes > bytes_ &&
      (bytes > budget_->limit() || budget_->reserved() + (bytes - bytes_) > budget_->limit())) {
    return ResourceExhausted("the work needs more than the memory budget of {} MiB (--memory)",
                             budget_->limit() >> 20);
  }
  ForceResize(bytes);
  return OkStatus();
}

void Reservation::ForceResize(size_t bytes) {
  if (bytes == bytes_) return;
  const size_t before = std::exchange(bytes_, bytes);
  budget_->reserved_ += bytes - before;  // Wraps around when shrinking.
  if (bytes < before) return;
  budget_->Evict();
  TrimForGrowth(bytes - before, budget_->limit());
}

void CacheCell::Put(std::shared_ptr<const void> value, size_t bytes) {
  {
    const std::scoped_lock budget_lock(budget_.mutex_);
    const std::scoped_lock lock(mutex_);
    if (value_) {
      budget_.clock_.erase(position_);
      budget_.cached_ -= bytes_;
    }
    value_.swap(value);
    if (!value_) return;
    position_ = budget_.clock_.insert(budget_.clock_.end(), this);
    bytes_ = bytes;
    budget_.cached_ += bytes;
  }
  budget_.Evict();
  TrimForGrowth(bytes, budget_.limit());
}

}  // namespace hopgraph
