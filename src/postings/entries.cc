#include "postings/entries.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/sort.h"
#include "term/column_codec.h"
#include "term/representation.h"

namespace hopgraph {
namespace {

constexpr size_t kFewestForRadix = 512;

bool IsPlain(const Column& column) {
  return column.empty() || (column.uniform() && !HasText(column.kind(0)));
}

bool RepeatsPrevious(const Column& column, size_t row) {
  return row > 0 && SameRepresentation(column[row], column[row - 1]);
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

// Orders ascending `rows` stably by their terms, with few comparisons of text.
void SortByTerm(const Column& terms, Selection& rows) {
  const auto value_of = [&](uint32_t row) {
    return HasText(terms.kind(row)) ? terms[row].text().value() : std::string_view();
  };
  SortByText(rows, value_of);
  if (terms.Is(Kind::kString)) return;
  if (!terms.uniform()) {
    std::ranges::stable_sort(rows, {}, [&](uint32_t row) { return terms.kind(row); });
  }
  // What is left are terms without text, and texts that differ only in their annotations.
  const auto less = [&](uint32_t a, uint32_t b) { return terms[a] < terms[b]; };
  for (uint32_t* tie = rows.begin(); tie != rows.end();) {
    uint32_t* end = std::find_if(tie + 1, rows.end(), [&](uint32_t row) {
      return terms.kind(row) != terms.kind(*tie) || value_of(row) != value_of(*tie);
    });
    if (!std::is_sorted(tie, end, less)) std::stable_sort(tie, end, less);
    tie = end;
  }
}

Entries Gather(const Entries& rows, const Selection& order, Column keys) {
  return {std::move(keys), rows.targets.Gather(order),
          rows.extras.empty() ? Column() : rows.extras.Gather(order)};
}

// Orders `rows` stably by key, and replaces each key by its row in the result, which has the
// distinct keys. Neighbours that share their key's text are sorted as one.
Column RankKeys(Entries& rows) {
  const Column& keys = rows.keys;
  Selection runs;
  runs.reserve(keys.size());
  for (uint32_t row = 0; row < keys.size(); ++row) {
    if (!RepeatsPrevious(keys, row)) runs.push_back(row);
  }
  SortByTerm(keys, runs);

  Column distinct;
  Selection order(keys.size());
  Buffer<uint64_t> ranks(keys.size());
  size_t next = 0;
  for (uint32_t row : runs) {
    if (distinct.empty() || keys[row] != distinct[distinct.size() - 1]) distinct.Append(keys[row]);
    do {
      order[next] = row;
      ranks[next++] = distinct.size() - 1;
    } while (++row < keys.size() && RepeatsPrevious(keys, row));
  }
  distinct.RetainOwnersOf(keys);
  rows = Gather(rows, order, {Kind::kNode, std::move(ranks)});
  return distinct;
}

// Sorts by the leading plain columns without comparing, and compares only within their ties.
Selection SortedOrder(const Entries& rows) {
  Selection order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  const std::array columns = {&rows.keys, &rows.targets, &rows.extras};
  size_t plain = 0;
  while (rows.size() >= kFewestForRadix && plain < columns.size() && IsPlain(*columns[plain])) {
    ++plain;
  }
  size_t unsorted = plain;
  while (unsorted > 0 && std::ranges::is_sorted(columns[unsorted - 1]->payloads())) --unsorted;
  for (size_t i = unsorted; i-- > 0;) RadixSortBy(columns[i]->payloads(), order);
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
  if (rows.size() >= kFewestForRadix && !IsPlain(rows.keys)) {
    const Column distinct = RankKeys(rows);
    rows = SortDistinct(std::move(rows));
    Selection ranks(rows.size());
    std::ranges::copy(rows.keys.payloads(), ranks.begin());
    rows.keys = distinct.Gather(ranks);
    return rows;
  }
  Selection order = SortedOrder(rows);
  const uint32_t* end = std::unique(order.begin(), order.end(),
                                    [&](uint32_t a, uint32_t b) { return rows[a] == rows[b]; });
  order.resize(end - order.begin());
  return Gather(rows, order, rows.keys.Gather(order));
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
