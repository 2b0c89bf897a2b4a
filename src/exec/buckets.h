#pragma once

#include <cstdint>
#include <numeric>
#include <span>

#include "base/buffer.h"

namespace hopgraph {

// Positions grouped by a dense number, as a counting sort leaves them.
class Buckets {
 public:
  Buckets() = default;
  // Puts i into bucket numbers[i], which is below `count`.
  Buckets(std::span<const uint32_t> numbers, size_t count)
      : starts_(count + 2, 0), positions_(numbers.size()) {
    for (const uint32_t number : numbers) ++starts_[size_t{number} + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (uint32_t i = 0; i < numbers.size(); ++i) positions_[starts_[numbers[i] + 1]++] = i;
  }

  // Ascending.
  std::span<const uint32_t> operator[](size_t number) const {
    return {positions_.data() + starts_[number], positions_.data() + starts_[number + 1]};
  }
  // The memory that building takes, with the numbers themselves.
  static size_t BytesFor(size_t positions, size_t count) {
    return (2 * positions + count) * sizeof(uint32_t);
  }

 private:
  Buffer<uint32_t> starts_;
  Buffer<uint32_t> positions_;
};

}  // namespace hopgraph
