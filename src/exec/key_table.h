#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/memory_budget.h"
#include "exec/id_array.h"
#include "plan/batch.h"

namespace hopgraph {

// Numbers distinct tuples of terms from 0, in order of first appearance: the one table behind
// grouping, DISTINCT, hash joins and graph searches. While the keys are single values in a dense
// range, as node ids mostly are, it is a plain array; otherwise it is a hash table.
//
// It copies the text of its keys and charges the budget. Const methods are thread-safe.
class KeyTable {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;
  using Keys = std::span<const ColumnPtr>;

  KeyTable(size_t width, MemoryBudget& budget) : keys_(width), budget_(&budget), memory_(budget) {}

  size_t size() const { return size_; }
  size_t bytes() const;
  bool is_array() const { return !array_.empty(); }
  // False once the keys are such that no number of further ones makes the table an array.
  bool may_be_array() const {
    return keys_.size() <= 1 && (size_ == 0 || payloads_.span() <= UINT32_MAX);
  }
  // One column for each part of the key, with a row for each number.
  const Column& keys(size_t part) const { return keys_[part]; }
  // The keys numbered [begin, end), in the form that Insert takes.
  std::vector<ColumnPtr> KeysBetween(size_t begin, size_t end) const;
  // Every number, by ascending key if the table is an array, which makes later lookups sequential.
  Selection InLookupOrder() const;

  // Sets numbers[i] for each of `rows` tuples, adding those that are new.
  Status Insert(Keys keys, size_t rows, Buffer<uint32_t>& numbers);
  // Sets numbers[i] to the tuple's number, or to kAbsent.
  void Find(Keys keys, size_t rows, Buffer<uint32_t>& numbers) const;

  // Insert and Find for some of the rows, in a table that is never an array. `hashes` come from
  // HashRows, and both they and `numbers` are indexed by row.
  Status InsertSome(Keys keys, std::span<const uint32_t> rows, std::span<const uint64_t> hashes,
                    std::span<uint32_t> numbers);
  void FindSome(Keys keys, std::span<const uint32_t> rows, std::span<const uint64_t> hashes,
                std::span<uint32_t> numbers) const;

  // Insert, on all cores, of tuples that differ from each other. Afterwards the keys can be read,
  // but neither found nor added to.
  Status InsertLast(Keys keys, size_t rows, Buffer<uint32_t>& numbers);
  // Insert, on all cores, into an empty table that afterwards serves only Find. It shares the text
  // of the keys, and may leave numbers below size() unused.
  Status InsertOnly(Keys keys, size_t rows, Buffer<uint32_t>& numbers);

 private:
  template <class Rows>
  Status InsertHashed(Keys keys, const Rows& rows, std::span<const uint64_t> hashes,
                      std::span<uint32_t> numbers);
  template <class Rows>
  void FindHashed(Keys keys, const Rows& rows, std::span<const uint64_t> hashes,
                  std::span<uint32_t> numbers) const;
  bool Equals(Keys keys, size_t row, uint32_t number) const;
  // Makes the array cover `column` and returns true, or gives the array up.
  StatusOr<bool> FitArray(const Column& column);
  void InsertIntoArray(const Column& column, Buffer<uint32_t>& numbers);
  Status FitSlots(size_t keys);
  // The slot that holds the tuple, or else the empty one where it belongs.
  size_t Probe(Keys keys, size_t row, uint64_t hash) const;

  std::vector<Column> keys_;
  size_t size_ = 0;
  // As an array: for each payload the number of its key, or kAbsent.
  IdArray<uint32_t> array_;
  // The range of the payloads so far, while the keys are of one kind without text.
  IdRange payloads_;
  // As a hash table: 32 bits of the hash above the number + 1, or 0.
  Buffer<uint64_t> slots_;
  MemoryBudget* budget_;
  Reservation memory_;
};

// A hash of each tuple. A KeyTable uses the upper half.
Buffer<uint64_t> HashRows(KeyTable::Keys keys, size_t rows);

}  // namespace hopgraph
