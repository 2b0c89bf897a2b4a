#include "term/column.h"

namespace hopgraph {
namespace {

template <class T>
Buffer<T> GatherFrom(const Buffer<T>& values, std::span<const uint32_t> rows) {
  Buffer<T> gathered(rows.size());
  const T* __restrict from = values.data();
  T* __restrict to = gathered.data();
  for (size_t i = 0; i < rows.size(); ++i) to[i] = from[rows[i]];
  return gathered;
}

bool AllEqual(std::span<const Kind> kinds) {
  return kinds.empty() || std::equal(kinds.begin() + 1, kinds.end(), kinds.begin());
}

}  // namespace

Column::Column(const Column& other)
    : kind_(other.kind_), payloads_(other.payloads_), kinds_(other.kinds_) {
  RetainOwnersOf(other);
}

Column Column::Repeat(const OwnedTerm& term, size_t count) {
  Column column(term.kind(), Buffer<uint64_t>(count, term.get().payload));
  column.Retain(term.owner());
  return column;
}

KindSet Column::kinds() const {
  if (uniform()) return empty() ? 0 : KindBit(kind_);
  KindSet set = 0;
  for (const Kind kind : kinds_) set |= KindBit(kind);
  return set;
}

size_t Column::bytes() const {
  return payloads_.capacity() * sizeof(uint64_t) + kinds_.capacity() +
         (arena_ ? arena_->bytes() : 0);
}

void Column::AppendCopies(const Column& from) {
  if (from.uniform() && !HasText(from.kind_)) {
    AppendRange(from, 0, from.size());
    return;
  }
  for (size_t row = 0; row < from.size(); ++row) AppendCopy(from[row]);
}

void Column::Set(size_t row, Term term) {
  if (uniform() && term.kind != kind_) kinds_.assign(size(), kind_);
  if (!uniform()) kinds_[row] = term.kind;
  payloads_[row] = term.payload;
}

Column Column::Gather(std::span<const uint32_t> rows) const {
  Column gathered(kind_, GatherFrom(payloads_, rows));
  if (!uniform() && !rows.empty()) {
    Buffer<Kind> kinds = GatherFrom(kinds_, rows);
    gathered.kind_ = kinds.front();
    if (!AllEqual(kinds)) gathered.kinds_ = std::move(kinds);
  }
  gathered.RetainOwnersOf(*this);
  return gathered;
}

Column Column::Slice(size_t begin, size_t end) const {
  Column slice;
  slice.AppendRange(*this, begin, end);
  slice.RetainOwnersOf(*this);
  return slice;
}

size_t Column::CopiedBytes() const {
  size_t total = size() * sizeof(uint64_t);
  if (uniform() && !HasText(kind_)) return total;
  for (size_t row = 0; row < size(); ++row) total += TextBytes((*this)[row]);
  return total;
}

TextArena& Column::arena() {
  if (!arena_) arena_ = std::make_shared<TextArena>();
  return *arena_;
}

void Column::RetainOwnersOf(const Column& other) {
  for (const Owner& owner : other.owners_) Retain(owner);
  if (other.arena_) Retain(other.arena_);
}

bool operator==(const Column& a, const Column& b) {
  if (a.size() != b.size()) return false;
  for (size_t row = 0; row < a.size(); ++row) {
    if (a[row] != b[row]) return false;
  }
  return true;
}

void Column::AppendKinds(Kind kind, size_t count) {
  if (count == 0) return;
  if (empty()) {
    kind_ = kind;
    return;
  }
  if (uniform()) kinds_.assign(size(), kind_);
  std::fill_n(kinds_.extend(count), count, kind);
}

void Column::AppendMixedRange(const Column& from, size_t begin, size_t end) {
  for (size_t row = begin; row < end; ++row) Append(from[row]);
}

}  // namespace hopgraph
