// The one memory budget of a process. Work reserves what it needs; caches get what is left.
#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

#include "base/status.h"

namespace hopgraph {

class CacheCell;

// Thread-safe. Must outlive its reservations and cache cells.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t limit) : limit_(limit) {}

  size_t limit() const { return limit_; }
  size_t reserved() const { return reserved_.load(std::memory_order_relaxed); }
  size_t cached() const { return cached_.load(std::memory_order_relaxed); }
  // Counts evictions. While it stands still, holding on to a cached value costs no extra memory.
  uint64_t evictions() const { return evictions_.load(std::memory_order_relaxed); }

 private:
  friend class CacheCell;
  friend class Reservation;

  // Drops cached values, in CLOCK order, until the total fits or none is left.
  void Evict();

  const size_t limit_;
  std::atomic<size_t> reserved_ = 0;
  std::atomic<size_t> cached_ = 0;
  std::atomic<uint64_t> evictions_ = 0;
  std::mutex mutex_;  // Guards clock_. Taken before any cell's mutex.
  std::list<CacheCell*> clock_;
};

// Bytes held against a budget until destruction. Not thread-safe.
class Reservation {
 public:
  explicit Reservation(MemoryBudget& budget) : budget_(&budget) {}
  Reservation(Reservation&& other) noexcept
      : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation() { ForceResize(0); }

  size_t bytes() const { return bytes_; }
  // Evicts cached values to make room. Fails with ResourceExhausted, changing nothing, if the
  // reservations alone would pass the limit.
  Status Resize(size_t bytes);
  Status Grow(size_t bytes) { return Resize(bytes_ + bytes); }
  // For work that may not fail, such as applying a commit, and that bounds itself in another way.
  void ForceResize(size_t bytes);

 private:
  MemoryBudget* budget_;
  size_t bytes_ = 0;
};

// The place of one cached value, which the budget may drop at any time. Thread-safe.
// A value must not own a CacheCell.
class CacheCell {
 public:
  explicit CacheCell(MemoryBudget& budget) : budget_(budget) {}
  CacheCell(const CacheCell&) = delete;
  CacheCell& operator=(const CacheCell&) = delete;
  ~CacheCell() { Put(nullptr, 0); }

  // Returns what was last Put, which must have been a T, or null if it was dropped.
  template <class T>
  std::shared_ptr<const T> Get() const {
    const std::lock_guard lock(mutex_);
    referenced_ = true;
    return std::static_pointer_cast<const T>(value_);
  }
  // Replaces the value; null empties the cell.
  void Put(std::shared_ptr<const void> value, size_t bytes);

 private:
  friend class MemoryBudget;

  MemoryBudget& budget_;
  mutable std::mutex mutex_;
  std::shared_ptr<const void> value_;
  mutable bool referenced_ = false;
  // Guarded by the budget's mutex, and meaningful while there is a value.
  size_t bytes_ = 0;
  std::list<CacheCell*>::iterator position_;
};

}  // namespace hopgraph
