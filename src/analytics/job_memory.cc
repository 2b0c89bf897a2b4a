#include "analytics/job_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "analytics/failure.h"

namespace hopgraph::analytics {
namespace {

// Arrays this large are read at random, and so go on huge pages.
constexpr size_t kMappedBytes = 4 << 20;

std::align_val_t AtLeastWordAligned(size_t alignment) {
  return std::align_val_t{std::max(alignment, alignof(std::max_align_t))};
}

}  // namespace

void* JobMemory::do_allocate(size_t bytes, size_t alignment) {
  {
    const std::lock_guard lock(mutex_);
    if (bytes > most_ - reserved_.bytes()) {
      Require(ResourceExhausted("the algorithm needs more than {} MiB, three quarters of --memory",
                                most_ >> 20));
    }
    Require(WithContext(reserved_.Grow(bytes), "running the algorithm"));
  }
  if (bytes < kMappedBytes) return operator new(bytes, AtLeastWordAligned(alignment));
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void JobMemory::do_deallocate(void* memory, size_t bytes, size_t alignment) {
  if (bytes < kMappedBytes) {
    operator delete(memory, AtLeastWordAligned(alignment));
  } else {
    munmap(memory, bytes);
  }
  const std::lock_guard lock(mutex_);
  reserved_.ForceResize(reserved_.bytes() - bytes);
}

}  // namespace hopgraph::analytics
