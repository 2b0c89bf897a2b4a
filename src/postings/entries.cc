#include "postings/entries.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "term/column_codec.h"

namespace hopgraph {
namespace {

bool IsPlain(const Column& column) {
  return column.empty() || (column.uniform() && !HasText(column.kind(0)));
}

// Reorders `order` stably by `payloads`, spending a pass only on the digits in which they differ.
void RadixSortBy(std::span<const uint64_t> payloads, Selection& order) {
  constexpr int kDigitBits = 11;
  constexpr size_t kDigitMask = (size_t{1} << kDigitBits) - 1;
  uint64_t differing = 0;
  for (const uint64_t payload : payloads) differing |= payload ^ payloads[0];
  Selection sorted(order.size());
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(kDigitMask << shift);
    std::array<uint32_t, kDigitMask + 1> next = {};
    for (const uint64_t payload : payloads) ++next[payload >> shift & kDigitMask];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const uint32_t row : order) sorted[next[payloads[row] >> shift & kDigitMask]++] = row;
    order.swap(sorted);
  }
}

// A plain column whose rows compare as those of `column` do. Only distinct terms are compared.
Column RanksOf(const Column& column) {
  absl::flat_hash_map<Term, uint32_t, TermHash> numbers;
  std::vector<std::pair<Term, uint32_t>> distinct;
  Buffer<uint64_t> ranks(column.size());
  for (size_t row = 0; row < column.size(); ++row) {
    const auto [entry, added] = numbers.try_emplace(column[row], distinct.size());
    if (added) distinct.emplace_back(*entry);
    ranks[row] = entry->second;
  }
  std::ranges::sort(distinct, std::less(), &std::pair<Term, uint32_t>::first);
  Selection rank_of(distinct.size());
  for (uint32_t rank = 0; rank < distinct.size(); ++rank) rank_of[distinct[rank].second] = rank;
  for (uint64_t& number : ranks) number = rank_of[number];
  return {Kind::kInteger, std::move(ranks)};
}

// Sorts by the leading plain columns without comparing, and compares only within their ties.
Selection SortedOrder(const Entries& rows) {
  constexpr size_t kFewestForRadix = 512;
  Selection order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::array columns = {&rows.keys, &rows.targets, &rows.extras};
  Column key_ranks;
  if (rows.size() >= kFewestForRadix && !IsPlain(rows.keys)) {
    key_ranks = RanksOf(rows.keys);
    columns[0] = &key_ranks;
  }
  size_t plain = 0;
  while (rows.size() >= kFewestForRadix && plain < columns.size() && IsPlain(*columns[plain])) {
    ++plain;
  }
  for (size_t i = plain; i-- > 0;) RadixSortBy(columns[i]->payloads(), order);
  if (plain == columns.size()) return order;
  for (uint32_t* run = order.begin(); run != order.end();) {
    uint32_t* end = std::find_if(run + 1, order.end(), [&](uint32_t row) {
      return std::any_of(columns.begin(), columns.begin() + plain, [&](const Column* column) {
        return column->payloads()[row] != column->payloads()[*run];
      });
    });
    std::sort(run, end, [&](uint32_t a, uint32_t b) { return rows[a] < rows[b]; });
    run = end;
  }
  return order;
}

bool AscendsStrictly(const Entries& rows) {
  for (size_t row = 1; row < rows.size(); ++row) {
    if (rows[row - 1] >= rows[row]) return false;
  }
  return true;
}

}  // namespace

void Entries::AppendRange(const Entries& from, size_t begin, size_t end) {
  keys.AppendRange(from.keys, begin, end);
  targets.AppendRange(from.targets, begin, end);
  if (!from.extras.empty()) extras.AppendRange(from.extras, begin, end);
}

void Entries::AppendCopy(const Entry& entry) {
  keys.AppendCopy(entry.key);
  targets.AppendCopy(entry.target);
  if (entry.extra.bound()) extras.AppendCopy(entry.extra);
}

void Entries::AppendCopies(const Entries& from) {
  keys.AppendCopies(from.keys);
  targets.AppendCopies(from.targets);
  extras.AppendCopies(from.extras);
}

void Entries::RetainOwnersOf(const Entries& other) {
  keys.RetainOwnersOf(other.keys);
  targets.RetainOwnersOf(other.targets);
  extras.RetainOwnersOf(other.extras);
}

Entries Entries::Slice(size_t begin, size_t end) const {
  Entries slice;
  slice.AppendRange(*this, begin, end);
  slice.RetainOwnersOf(*this);
  return slice;
}

size_t Entries::LowerBound(const Entry& entry, size_t begin) const {
  size_t end = begin;
  for (size_t step = 1; end < size() && (*this)[end] < entry; step *= 2) {
    begin = end + 1;
    end += step;
  }
  end = std::min(end, size());
  while (begin < end) {
    const size_t middle = std::midpoint(begin, end);
    if ((*this)[middle] < entry) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

Entries SortDistinct(Entries rows) {
  if (AscendsStrictly(rows)) return rows;
  Selection order = SortedOrder(rows);
  const uint32_t* end = std::unique(order.begin(), order.end(),
                                    [&](uint32_t a, uint32_t b) { return rows[a] == rows[b]; });
  order.resize(end - order.begin());
  return {rows.keys.Gather(order), rows.targets.Gather(order),
          rows.extras.empty() ? Column() : rows.extras.Gather(order)};
}

Entries Patch(Entries base, const Entries& erased, const Entries& inserted) {
  if (base.empty()) return inserted;
  Entries patched;
  size_t done = 0;  // The rows of `base` before this one are copied or dropped.
  size_t searched = 0;
  size_t next_erased = 0;
  size_t next_inserted = 0;
  while (searched < base.size() &&
         (next_erased < erased.size() || next_inserted < inserted.size())) {
    const bool erasing =
        next_inserted == inserted.size() ||
        (next_erased < erased.size() && erased[next_erased] <= inserted[next_inserted]);
    const Entry entry = erasing ? erased[next_erased++] : inserted[next_inserted];
    searched = base.LowerBound(entry, searched);
    if (searched == base.size()) break;
    const bool found = base[searched] == entry;
    if (erasing && !found) continue;
    if (done < searched) patched.AppendRange(base, done, searched);
    if (!erasing) {
      patched.Append(entry);
      ++next_inserted;
    }
    done = searched += found ? 1 : 0;
  }
  if (done == 0 && patched.empty()) {
    patched = std::move(base);
  } else {
    patched.AppendRange(base, done, base.size());
    patched.RetainOwnersOf(base);
  }
  patched.AppendRange(inserted, next_inserted, inserted.size());
  patched.RetainOwnersOf(inserted);
  return patched;
}

Entries Flatten(const ListBatch& lists) {
  Entries entries;
  entries.keys.Reserve(lists.targets.size());
  for (size_t list = 0; list < lists.keys.size(); ++list) {
    const Term key = lists.keys[list];
    const size_t size = lists.offsets[list + 1] - lists.offsets[list];
    std::fill_n(entries.keys.Extend(key.kind, size), size, key.payload);
  }
  entries.keys.RetainOwnersOf(lists.keys);
  entries.targets = lists.targets;
  entries.extras = lists.extras;
  return entries;
}

ListBatch GroupByKey(const Entries& entries, size_t begin, size_t end) {
  ListBatch lists;
  for (size_t row = begin; row < end;) {
    const Term key = entries.keys[row];
    while (++row < end && entries.keys[row] == key) {
    }
    lists.keys.Append(key);
    lists.offsets.push_back(static_cast<uint32_t>(row - begin));
  }
  lists.keys.RetainOwnersOf(entries.keys);
  lists.targets = entries.targets.Slice(begin, end);
  if (!entries.extras.empty()) lists.extras = entries.extras.Slice(begin, end);
  return lists;
}

void EncodeEntries(const Entries& entries, std::string& out) {
  EncodeColumn(entries.keys, out);
  if (entries.empty()) return;
  EncodeColumn(entries.targets, out);
  EncodeColumn(entries.extras, out);
}

StatusOr<Entries> DecodeEntries(ByteReader& in) {
  Entries entries;
  HG_ASSIGN_OR_RETURN(entries.keys, DecodeColumn(in));
  if (entries.empty()) return entries;
  HG_ASSIGN_OR_RETURN(entries.targets, DecodeColumn(in));
  HG_ASSIGN_OR_RETURN(entries.extras, DecodeColumn(in));
  if (entries.targets.size() != entries.size() ||
      (!entries.extras.empty() && entries.extras.size() != entries.size())) {
    return DataLoss("the columns of packed entries differ in size");
  }
  return entries;
}

}  // namespace hopgraph
