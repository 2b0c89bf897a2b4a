// Finds each triangle once, at its vertex of least degree. A vertex keeps only its neighbours of
// higher degree, which are few and have low numbers, so they pack into words of 64 bits and an
// intersection is an AND.
#pragma once

#include <array>

#include "algorithms/neighbour_lists.h"
#include "hopgraph/detail/traits.h"

namespace hopgraph::analytics {

template <class Visit>
void ForEachBit(uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

// `kSides` is 1 for an undirected graph and 2 for a directed one.
template <size_t kSides>
class TriangleSearch {
 public:
  // Neighbours among 64 vertices in a row, by side.
  struct Bits {
    uint64_t any() const { return sides.front() | sides.back(); }
    // 1 for an edge that goes out to the neighbour, plus 2 for one that comes in.
    unsigned Links(int bit) const {
      return (sides.front() >> bit & 1) | (sides.back() >> bit & 1) << 1;
    }
    std::array<uint64_t, kSides> sides{};
  };

  // The triangles that an edge makes with 64 vertices in a row.
  struct Found {
    uint64_t thirds() const { return of_first.any() & of_second.any(); }

    VertexId first;
    VertexId second;
    unsigned links;  // Of `first` with `second`.
    VertexId base;
    Bits of_first;
    Bits of_second;
  };

  explicit TriangleSearch(Worker& worker)
      : worker_(worker), graph_(worker.graph()), words_(graph_.first, worker.memory()) {
    words_.offsets.resize(size_t{graph_.count} + 1);
    ForEachVertex(worker, graph_.own(), [this](VertexId vertex, size_t /*lane*/) {
      uint64_t count = 0;
      ForEachWord(vertex, [&](const Word&) { ++count; });
      words_.offsets[vertex - graph_.first + 1] = count;
    });
    std::inclusive_scan(words_.offsets.begin(), words_.offsets.end(), words_.offsets.begin());
    words_.items.resize(words_.offsets.back());
    ForEachVertex(worker, graph_.own(), [this](VertexId vertex, size_t /*lane*/) {
      Word* next = words_.items.data() + words_.offsets[vertex - graph_.first];
      ForEachWord(vertex, [&](const Word& word) { *next++ = word; });
    });
  }

  // Collective: the sum of count(found, lane) over the own vertices' triangles. `found` may be
  // none.
  template <class Count>
  uint64_t Sum(Count count) {
    Vector<Vector<Bits>> marks(worker_.lanes(), worker_.memory());
    for (Vector<Bits>& lane : marks) lane.resize(graph_.vertex_count() / 64 + 1);
    struct alignas(detail::kCacheLine) Total {
      uint64_t value = 0;
    };
    std::vector<Total> totals(worker_.lanes());
    NeighbourLists<Word> lists(worker_, words_);
    const auto for_each_above = [this](VertexId vertex, auto visit) {
      for (const Word& word : words_[vertex]) {
        ForEachBit(word.bits.any(), [&](int bit) { visit(word.index * 64 + bit); });
      }
    };
    lists.ForEach(graph_.own(), for_each_above, [&](VertexId first, size_t lane) {
      Bits* const marked = marks[lane].data();
      for (const Word& word : words_[first]) marked[word.index] = word.bits;
      uint64_t total = 0;
      for_each_above(first, [&](VertexId second) {
        const unsigned links = marked[second / 64].Links(second % 64);
        for (const Word& word : lists[second]) {
          total += count(
              Found{first, second, links, word.index * 64, marked[word.index], word.bits}, lane);
        }
      });
      totals[lane].value += total;
      for (const Word& word : words_[first]) marked[word.index] = {};
      if (words_.size(first) > kWordsWorthACheck) worker_.Check();
    });
    uint64_t sum = 0;
    for (const Total& total : totals) sum += total.value;
    return sum;
  }

  // Collective: calls visit(vertices, links, lane) for each triangle of an own vertex. Two bits of
  // `links` go with each vertex i, as Bits::Links gives them for the other two, the earlier first.
  template <class Visit>
  void ForEach(Visit visit) {
    Sum([&](const Found& found, size_t lane) {
      ForEachBit(found.thirds(), [&](int bit) {
        visit(std::array{found.first, found.second, found.base + bit},
              found.of_second.Links(bit) | found.of_first.Links(bit) << 2 | found.links << 4, lane);
      });
      return 0;
    });
  }

 private:
  static constexpr size_t kWordsWorthACheck = 32;

  struct Word {
    uint32_t index = 0;
    Bits bits;
  };

  template <class Visit>
  void ForEachWord(VertexId vertex, Visit visit) const {
    std::array<std::span<const VertexId>, kSides> rest;
    for (size_t side = 0; side < kSides; ++side) rest[side] = graph_.sides[side][vertex];
    const auto next_of = [&](size_t side) { return rest[side].empty() ? vertex : rest[side][0]; };
    for (VertexId next; (next = std::min(next_of(0), next_of(kSides - 1))) < vertex;) {
      Word word{next / 64};
      for (size_t side = 0; side < kSides; ++side) {
        for (; next_of(side) < vertex && next_of(side) / 64 == word.index;
             rest[side] = rest[side].subspan(1)) {
          word.bits.sides[side] |= uint64_t{1} << next_of(side) % 64;
        }
      }
      visit(word);
    }
  }

  Worker& worker_;
  const Graph& graph_;
  Lists<Word> words_;
};

}  // namespace hopgraph::analytics
