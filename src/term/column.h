#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "term/term.h"
#include "term/text_arena.h"

namespace hopgraph {

// Row numbers within a column.
using Selection = Buffer<uint32_t>;

// A sequence of terms. While they are all of one kind it is a typed column, a plain array of
// payloads; otherwise it also has a kind for each row.
//
// A column keeps its text alive by sharing the owners of that text, such as a cached block, so
// moving terms between columns copies no characters. Const methods are thread-safe.
class Column {
 public:
  using Owner = std::shared_ptr<const void>;

  Column() = default;
  // A typed column.
  Column(Kind kind, Buffer<uint64_t> payloads) : kind_(kind), payloads_(std::move(payloads)) {}
  Column(const Column& other);
  Column(Column&&) noexcept = default;
  Column& operator=(const Column& other) { return *this = Column(other); }
  Column& operator=(Column&&) noexcept = default;
  ~Column() = default;

  // `count` copies of `term`.
  static Column Repeat(const OwnedTerm& term, size_t count);

  size_t size() const { return payloads_.size(); }
  bool empty() const { return payloads_.empty(); }
  Term operator[](size_t row) const { return {kind(row), payloads_[row]}; }
  Kind kind(size_t row) const { return kinds_.empty() ? kind_ : kinds_[row]; }
  std::span<const uint64_t> payloads() const { return payloads_; }
  // True if the column is typed. A column that is not may still happen to hold one kind.
  bool uniform() const { return kinds_.empty(); }
  // True if the column is typed as `kind`.
  bool Is(Kind kind) const { return uniform() && kind_ == kind; }
  // The kinds that occur.
  KindSet kinds() const;
  // The memory of the arrays and of the text made through arena(), but not of borrowed text.
  size_t bytes() const;
  // The payloads and the text of every row, whoever owns that text.
  size_t CopiedBytes() const;

  void Reserve(size_t rows) { payloads_.reserve(rows); }
  // The term's text must be made by arena(), have a retained owner, or outlive every use.
  void Append(Term term) {
    if (!uniform() || term.kind != kind_) [[unlikely]] {
      AppendKinds(term.kind, 1);
    }
    payloads_.push_back(term.payload);
  }
  void AppendCopy(Term term) { Append(HasText(term.kind) ? arena().Copy(term) : term); }
  // Adds `count` rows of one kind and returns their payloads for the caller to fill.
  uint64_t* Extend(Kind kind, size_t count) {
    if (!uniform() || kind != kind_) [[unlikely]] {
      AppendKinds(kind, count);
    }
    return payloads_.extend(count);
  }
  // Like Append for each row in [begin, end) of another column; it retains nothing.
  void AppendRange(const Column& from, size_t begin, size_t end) {
    if (!from.uniform()) [[unlikely]] {
      AppendMixedRange(from, begin, end);
      return;
    }
    std::copy(from.payloads_.data() + begin, from.payloads_.data() + end,
              Extend(from.kind_, end - begin));
  }
  // Appends all of another column, copying its text.
  void AppendCopies(const Column& from);
  // Under the same rule for text as Append.
  void Set(size_t row, Term term);

  // The given rows, in the given order, sharing this column's owners.
  Column Gather(std::span<const uint32_t> rows) const;
  Column Slice(size_t begin, size_t end) const;

  // Holds text for as long as this column, or any that shares its owners, lives.
  TextArena& arena();
  void Retain(const Owner& owner) {
    if (owner && (owners_.empty() || owners_.back() != owner)) owners_.push_back(owner);
  }
  void RetainOwnersOf(const Column& other);
  // For a column that turned out to borrow no text.
  void DropOwners() { owners_.clear(); }

  friend bool operator==(const Column& a, const Column& b);

 private:
  // Records the kind of `count` rows whose payloads are about to be added.
  void AppendKinds(Kind kind, size_t count);
  void AppendMixedRange(const Column& from, size_t begin, size_t end);

  Kind kind_ = Kind::kUnbound;  // Of every row, while kinds_ is empty.
  Buffer<uint64_t> payloads_;
  Buffer<Kind> kinds_;
  std::shared_ptr<TextArena> arena_;  // Only this column adds to it; copies retain it as an owner.
  std::vector<Owner> owners_;
};

}  // namespace hopgraph
