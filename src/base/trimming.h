// Keeps the freed memory that the allocator holds on to from carrying a process past its budget.
#pragma once

#include <cstddef>

namespace hopgraph {

// If the allocator holds more than this many bytes, has it return the free ones to the system.
using Trimmer = void (*)(size_t resident_limit);

// For the program that chooses the allocator, before it starts a thread.
void SetTrimmer(Trimmer trimmer);

// Notes that `bytes` were taken from a budget of `limit`, and calls the trimmer once enough have
// been. Thread-safe.
void TrimForGrowth(size_t bytes, size_t limit);

}  // namespace hopgraph
