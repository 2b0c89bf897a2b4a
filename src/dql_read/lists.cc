#include "dql_read/lists.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "base/sort.h"
#include "term/uid.h"

namespace hopgraph::dql {
namespace {

// A bitmap over the range of ids beats sorting them while it has this few words for each.
constexpr uint64_t kMaxWordsPerNode = 16;

bool Precedes(Term a, Term b) {
  const bool nodes = a.kind == Kind::kNode && b.kind == Kind::kNode;
  return nodes ? UidOfNode(a.payload) < UidOfNode(b.payload) : a < b;
}

bool InUidOrder(const Lists& lists) {
  for (size_t list = 0; list < lists.size(); ++list) {
    for (uint32_t entry = lists.begin(list) + 1; entry < lists.end(list); ++entry) {
      if (!Precedes(lists.values[entry - 1], lists.values[entry])) return false;
    }
  }
  return true;
}

Frontier FrontierByBitmap(std::span<const NodeId> ids, NodeId lowest, size_t words) {
  Buffer<uint64_t> bits(words, 0);
  for (const NodeId id : ids) bits[(id - lowest) / 64] |= uint64_t{1} << ((id - lowest) % 64);
  Frontier frontier;
  Buffer<uint32_t> before(words);
  for (size_t word = 0; word < words; ++word) {
    before[word] = static_cast<uint32_t>(frontier.nodes.size());
    for (uint64_t rest = bits[word]; rest != 0; rest &= rest - 1) {
      frontier.nodes.push_back(lowest + 64 * word + std::countr_zero(rest));
    }
  }
  uint32_t* row = frontier.rows.extend(ids.size());
  for (const NodeId id : ids) {
    const uint64_t word = (id - lowest) / 64;
    const uint64_t lower_bits = (uint64_t{1} << ((id - lowest) % 64)) - 1;
    *row++ = before[word] + std::popcount(bits[word] & lower_bits);
  }
  return frontier;
}

Frontier FrontierOfIds(std::span<const NodeId> ids) {
  Frontier frontier;
  if (std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end()) {
    frontier.nodes.append(ids);
    frontier.rows.resize(ids.size());
    std::iota(frontier.rows.begin(), frontier.rows.end(), 0);
    return frontier;
  }
  const auto [lowest, highest] = std::ranges::minmax(ids);
  const uint64_t words = (highest - lowest) / 64 + 1;
  if (words <= kMaxWordsPerNode * ids.size()) return FrontierByBitmap(ids, lowest, words);

  Buffer<WideKey> sorted(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) sorted[i] = {.low = i, .high = ids[i]};
  SortWideKeys(sorted);
  frontier.rows.resize(ids.size());
  for (const auto [i, id] : sorted) {
    if (frontier.nodes.empty() || frontier.nodes.back() != id) frontier.nodes.push_back(id);
    frontier.rows[i] = static_cast<uint32_t>(frontier.nodes.size() - 1);
  }
  return frontier;
}

void KeepAtRandom(uint64_t count, Lists& lists) {
  std::mt19937_64 random(std::random_device{}());
  uint64_t wanted = 0;
  lists.Keep([&](size_t list, uint32_t entry) {
    if (entry == lists.begin(list)) wanted = count;
    const bool keep = random() % (lists.end(list) - entry) < wanted;
    wanted -= keep ? 1 : 0;
    return keep;
  });
}

}  // namespace

void Lists::Gather(std::span<const uint32_t> entries) {
  values = values.Gather(entries);
  if (!facets.empty()) facets = facets.Gather(entries);
}

Lists MakeLists(size_t count, const Column& positions, Column values, Column facets) {
  Lists lists{Buffer<uint32_t>(count + 1, 0), std::move(values), std::move(facets)};
  const size_t rows = lists.values.size();
  if (count == 1) {
    lists.offsets[1] = static_cast<uint32_t>(rows);
    return lists;
  }
  const std::span<const uint64_t> numbers = positions.payloads();
  for (const uint64_t number : numbers) ++lists.offsets[static_cast<uint32_t>(number) + 1];
  std::partial_sum(lists.offsets.begin(), lists.offsets.end(), lists.offsets.begin());
  if (std::ranges::is_sorted(numbers)) return lists;
  Buffer<uint32_t> next = lists.offsets;
  Selection order(rows);
  for (uint32_t row = 0; row < rows; ++row)
    order[next[static_cast<uint32_t>(numbers[row])]++] = row;
  lists.Gather(order);
  return lists;
}

Lists EmptyLists(size_t count) { return {.offsets = Buffer<uint32_t>(count + 1, 0)}; }

Lists OneList(Column values) { return MakeLists(1, {}, std::move(values)); }

Lists ListPerRow(Column values) {
  Lists lists{Buffer<uint32_t>(values.size() + 1), std::move(values)};
  std::iota(lists.offsets.begin(), lists.offsets.end(), 0);
  if ((lists.values.kinds() & KindBit(Kind::kUnbound)) != 0) {
    lists.Keep([&](size_t, uint32_t entry) { return lists.values[entry].bound(); });
  }
  return lists;
}

Column FirstEntries(const Lists& lists) {
  Column first;
  first.Reserve(lists.size());
  first.RetainOwnersOf(lists.values);
  for (size_t list = 0; list < lists.size(); ++list) {
    first.Append(lists.length(list) > 0 ? lists.values[lists.begin(list)] : Term{});
  }
  return first;
}

Column ListNumbers(const Lists& lists) {
  Buffer<uint64_t> numbers(lists.values.size());
  for (uint32_t list = 0; list < lists.size(); ++list) {
    std::fill_n(numbers.data() + lists.begin(list), lists.length(list),
                Term::Integer(list).payload);
  }
  return {Kind::kInteger, std::move(numbers)};
}

Column Scatter(size_t count, const Column& positions, const Column& values) {
  Buffer<uint32_t> sources(count, kNoRow);
  for (uint32_t row = 0; row < values.size(); ++row) sources[PositionAt(positions, row)] = row;
  Column scattered;
  scattered.Reserve(count);
  scattered.RetainOwnersOf(values);
  for (const uint32_t source : sources) {
    scattered.Append(source == kNoRow ? Term{} : values[source]);
  }
  return scattered;
}

void PutInUidOrder(Lists& lists) {
  if (InUidOrder(lists)) return;
  if (lists.size() == 1 && lists.values.Is(Kind::kNode) && lists.facets.empty()) {
    Buffer<NodeId> nodes = FrontierOfIds(lists.values.payloads()).nodes;
    std::ranges::rotate(nodes, std::ranges::lower_bound(nodes, kNamedNodeLimit));
    lists = OneList(Column(Kind::kNode, std::move(nodes)));
    return;
  }
  Selection order(lists.values.size());
  std::iota(order.begin(), order.end(), 0);
  for (size_t list = 0; list < lists.size(); ++list) {
    std::sort(order.data() + lists.begin(list), order.data() + lists.end(list),
              [&](uint32_t a, uint32_t b) { return Precedes(lists.values[a], lists.values[b]); });
  }
  lists.Gather(order);
  lists.Keep([&](size_t list, uint32_t entry) {
    return entry == lists.begin(list) || lists.values[entry] != lists.values[entry - 1];
  });
}

void CutToPage(const Field& field, Lists& lists) {
  const int64_t first = field.first.value_or(0);
  const int64_t offset = std::max<int64_t>(field.offset, 0);
  if (first < 0) {
    lists.Keep([&](size_t list, int64_t entry) { return entry - lists.end(list) >= first; });
  } else if (first > 0 || offset > 0) {
    lists.Keep([&](size_t list, int64_t entry) {
      const int64_t place = entry - lists.begin(list) - offset;
      return place >= 0 && (first == 0 || place < first);
    });
  }
  if (field.random.value_or(0) > 0) KeepAtRandom(*field.random, lists);
}

Frontier FrontierOf(const Column& terms) {
  if (terms.Is(Kind::kNode)) return FrontierOfIds(terms.payloads());
  Buffer<NodeId> ids;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (terms.kind(i) == Kind::kNode) ids.push_back(terms[i].payload);
  }
  Frontier frontier = FrontierOfIds(ids);
  Buffer<uint32_t> rows(terms.size());
  for (size_t i = 0, next = 0; i < terms.size(); ++i) {
    rows[i] = terms.kind(i) == Kind::kNode ? frontier.rows[next++] : kNoRow;
  }
  frontier.rows = std::move(rows);
  return frontier;
}

}  // namespace hopgraph::dql
