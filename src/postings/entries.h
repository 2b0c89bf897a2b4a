// Posting lists in flat form: what changes are made of, and what blocks are cut from.
#pragma once

#include <compare>
#include <cstddef>
#include <string>

#include "base/bytes.h"
#include "base/status.h"
#include "postings/list_batch.h"
#include "term/column.h"

namespace hopgraph {

struct Entry {
  Term key;
  Term target;
  Term extra;  // Unbound where entries are pairs.

  friend bool operator==(const Entry&, const Entry&) = default;
  friend std::strong_ordering operator<=>(const Entry&, const Entry&) = default;
};

// One row for each entry. Unless a function says otherwise, rows ascend strictly.
struct Entries {
  Column keys;
  Column targets;
  Column extras;  // Empty where entries are pairs.

  size_t size() const { return keys.size(); }
  bool empty() const { return keys.empty(); }
  size_t bytes() const { return keys.bytes() + targets.bytes() + extras.bytes(); }
  Entry operator[](size_t row) const {
    return {keys[row], targets[row], extras.empty() ? Term() : extras[row]};
  }

  // These two borrow text, as Column's do.
  void Append(const Entry& entry) {
    keys.Append(entry.key);
    targets.Append(entry.target);
    if (entry.extra.bound()) extras.Append(entry.extra);
  }
  void AppendRange(const Entries& from, size_t begin, size_t end);
  // These two copy it.
  void AppendCopy(const Entry& entry);
  void AppendCopies(const Entries& from);
  void RetainOwnersOf(const Entries& other);
  Entries Slice(size_t begin, size_t end) const;

  // The first row from `begin` on that is not less than `entry`. Quick if that row is near.
  size_t LowerBound(const Entry& entry, size_t begin = 0) const;
};

// The distinct rows of `rows`, which may be in any order, ascending.
Entries SortDistinct(Entries rows);

// `base` without `erased` and then with `inserted`. Compares only around the changed rows.
Entries Patch(Entries base, const Entries& erased, const Entries& inserted);

Entries Flatten(const ListBatch& lists);
ListBatch GroupByKey(const Entries& entries, size_t begin, size_t end);

void EncodeEntries(const Entries& entries, std::string& out);
// Fails with DataLoss on other bytes.
StatusOr<Entries> DecodeEntries(ByteReader& in);

}  // namespace hopgraph
