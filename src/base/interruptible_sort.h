// Sorts that a request's end stops within milliseconds, however many rows they have.
#pragma once

#include <algorithm>
#include <array>
#include <random>
#include <span>

#include "base/parallel.h"
#include "base/request_context.h"

namespace hopgraph {

// Checks a request once in many steps of a loop, which even one that only fills new memory needs.
// Without a request it never fails.
class Pace {
 public:
  explicit Pace(const RequestContext* request) : request_(request) {}

  Status Step(size_t steps = 1) {
    constexpr size_t kStepsPerCheck = 1 << 10;  // Few, as each step may fault a page in.
    steps_ += steps;
    if (steps_ < kStepsPerCheck || request_ == nullptr) [[likely]]
      return OkStatus();
    steps_ = 0;
    return request_->Check();
  }

 private:
  const RequestContext* request_;
  size_t steps_ = 0;
};

// Splits `items` around sampled medians into pieces of at most `piece_size`, and gives each to
// `sort_piece`, on idle cores too. No two items may be equivalent under `less`.
template <class T, class Less, class SortPiece>
Status SortInPieces(const RequestContext& request, std::span<T> items, size_t piece_size,
                    const Less& less, const SortPiece& sort_piece) {
  constexpr size_t kSamples = 63;
  if (items.size() <= std::max(piece_size, kSamples)) {
    sort_piece(items);
    return OkStatus();
  }
  std::minstd_rand random(std::random_device{}());
  for (size_t i = 0; i < kSamples; ++i) {
    std::swap(items[i], items[i + random() % (items.size() - i)]);
  }
  std::ranges::nth_element(items.first(kSamples), items.begin() + kSamples / 2, less);
  const T pivot = items[kSamples / 2];

  // Every item is swapped, so that no branch depends on a comparison.
  Pace pace(&request);
  size_t below = 0;
  for (T& item : items) {
    HG_RETURN_IF_ERROR(pace.Step());
    const bool is_below = less(item, pivot);
    std::swap(item, items[below]);
    below += static_cast<size_t>(is_below);
  }
  const std::array halves = {items.first(below), items.subspan(below)};
  return ParallelFor(halves.size(), [&](size_t half) -> Status {
    HG_RETURN_IF_ERROR(request.Check());
    return SortInPieces(request, halves[half], piece_size, less, sort_piece);
  });
}

}  // namespace hopgraph
