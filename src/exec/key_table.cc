#include "exec/key_table.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <ranges>

#include "exec/batch_ops.h"
#include "exec/row_store.h"
#include "exec/spill.h"

namespace hopgraph {
namespace {

// An array may have this many entries for each key; clearing them costs less than hashing.
constexpr uint64_t kSparseness = 32;
constexpr size_t kPrefetchDistance = 8;
constexpr uint64_t kTagMask = 0xffff'ffff'0000'0000;

void MixInto(const Column& column, Buffer<uint64_t>& hashes) {
  for (size_t row = 0; row < hashes.size(); ++row) {
    hashes[row] = std::rotl(hashes[row], 23) * 3 + Hash(column[row]);
  }
}

// A slot's position comes from its tag alone, so that growing needs no key.
size_t HomeOf(uint64_t hash, size_t slots) { return (hash >> 32) & (slots - 1); }

// For the rows after rows[i]. A probe waits for its slot and then for the key that this names, so
// in a table that outgrows the cache both are fetched ahead, one after the other.
template <class Rows>
[[gnu::always_inline]] inline void Prefetch(std::span<const uint64_t> slots,
                                            std::span<const Column> keys, const Rows& rows,
                                            std::span<const uint64_t> hashes, size_t i) {
  constexpr size_t kCachedSlots = 1 << 18;
  constexpr size_t kSlotDistance = 4 * kPrefetchDistance;
  if (i + kSlotDistance >= rows.size()) return;
  __builtin_prefetch(&slots[HomeOf(hashes[rows[i + kSlotDistance]], slots.size())]);
  if (slots.size() <= kCachedSlots) return;
  const uint64_t slot = slots[HomeOf(hashes[rows[i + kSlotDistance / 2]], slots.size())];
  const uint32_t number = std::max(static_cast<uint32_t>(slot), 1U) - 1;
  for (const Column& part : keys) __builtin_prefetch(part.payloads().data() + number);
}

// Calls `visit` on all cores, with consecutive slices of the keys and the row at which each begins.
Status ForEachKeySlice(KeyTable::Keys keys, size_t rows,
                       absl::FunctionRef<void(KeyTable::Keys, size_t begin, size_t count)> visit) {
  constexpr size_t kSliceRows = 4 * kBatchRows;
  return ParallelFor((rows + kSliceRows - 1) / kSliceRows, [&](size_t index) {
    const size_t begin = index * kSliceRows;
    const size_t end = std::min(rows, begin + kSliceRows);
    std::vector<ColumnPtr> slices;
    for (const ColumnPtr& column : keys) slices.push_back(Share(column->Slice(begin, end)));
    visit(slices, begin, end - begin);
    return OkStatus();
  });
}

}  // namespace

Buffer<uint64_t> HashRows(KeyTable::Keys keys, size_t rows) {
  Buffer<uint64_t> hashes(rows, 0);
  for (const ColumnPtr& column : keys) MixInto(*column, hashes);
  return hashes;
}

std::vector<ColumnPtr> KeyTable::KeysBetween(size_t begin, size_t end) const {
  std::vector<ColumnPtr> columns;
  columns.reserve(keys_.size());
  for (const Column& column : keys_) columns.push_back(Share(column.Slice(begin, end)));
  return columns;
}

Selection KeyTable::InLookupOrder() const {
  if (array_.empty()) return RowRange(0, size_);
  Selection numbers(size_ + 1);
  size_t count = 0;
  for (const uint32_t number : array_.entries()) {
    numbers[count] = number;
    count += number != kAbsent ? 1 : 0;
  }
  numbers.resize(size_);
  return numbers;
}

Status KeyTable::Insert(Keys keys, size_t rows, Buffer<uint32_t>& numbers) {
  if (keys.empty() || rows == 0) {
    numbers.assign(rows, 0);
    if (rows > 0) size_ = 1;
    return OkStatus();
  }
  HG_RETURN_IF_ERROR(CheckRowCount(size_ + rows));
  numbers.resize(rows);
  if (keys.size() == 1) {
    HG_ASSIGN_OR_RETURN(const bool fits, FitArray(*keys[0]));
    if (fits) {
      InsertIntoArray(*keys[0], numbers);
      return memory_.Resize(bytes());
    }
  }
  return InsertHashed(keys, std::views::iota(0U, static_cast<uint32_t>(rows)), HashRows(keys, rows),
                      numbers);
}

Status KeyTable::InsertSome(Keys keys, std::span<const uint32_t> rows,
                            std::span<const uint64_t> hashes, std::span<uint32_t> numbers) {
  HG_RETURN_IF_ERROR(CheckRowCount(size_ + rows.size()));
  return InsertHashed(keys, rows, hashes, numbers);
}

template <class Rows>
Status KeyTable::InsertHashed(Keys keys, const Rows& rows, std::span<const uint64_t> hashes,
                              std::span<uint32_t> numbers) {
  const size_t count = rows.size();
  HG_RETURN_IF_ERROR(FitSlots(size_ + count));
  for (size_t i = 0; i < count; ++i) {
    Prefetch(slots_, keys_, rows, hashes, i);
    const size_t row = rows[i];
    uint64_t& slot = slots_[Probe(keys, row, hashes[row])];
    if (slot == 0) {
      for (size_t part = 0; part < keys.size(); ++part) keys_[part].AppendCopy((*keys[part])[row]);
      slot = (hashes[row] & kTagMask) | ++size_;
    }
    numbers[row] = static_cast<uint32_t>(slot) - 1;
  }
  return memory_.Resize(bytes());
}

Status KeyTable::InsertLast(Keys keys, size_t rows, Buffer<uint32_t>& numbers) {
  if (slots_.empty()) return Insert(keys, rows, numbers);
  HG_RETURN_IF_ERROR(CheckRowCount(size_ + rows));
  numbers.resize(rows);
  HG_RETURN_IF_ERROR(ForEachKeySlice(keys, rows, [&](Keys slice, size_t begin, size_t count) {
    FindHashed(slice, std::views::iota(0U, static_cast<uint32_t>(count)), HashRows(slice, count),
               {numbers.data() + begin, count});
  }));
  slots_ = {};
  Selection added;
  for (uint32_t row = 0; row < rows; ++row) {
    if (numbers[row] != kAbsent) continue;
    numbers[row] = static_cast<uint32_t>(size_++);
    added.push_back(row);
  }
  for (size_t part = 0; part < keys.size(); ++part) {
    keys_[part].Reserve(size_);
    keys_[part].AppendCopies(keys[part]->Gather(added));
  }
  return memory_.Resize(bytes());
}

// A tuple's number is the row that first claims a slot for it.
Status KeyTable::InsertOnly(Keys keys, size_t rows, Buffer<uint32_t>& numbers) {
  if (keys.empty() || rows == 0) return Insert(keys, rows, numbers);
  if (keys.size() == 1) {
    HG_ASSIGN_OR_RETURN(const bool fits, FitArray(*keys[0]));
    if (fits) return Insert(keys, rows, numbers);
  }
  HG_RETURN_IF_ERROR(FitSlots(rows));
  for (size_t part = 0; part < keys.size(); ++part) keys_[part] = *keys[part];
  size_ = rows;
  numbers.resize(rows);
  HG_RETURN_IF_ERROR(memory_.Resize(bytes()));
  return ForEachKeySlice(keys, rows, [&](Keys slice, size_t begin, size_t count) {
    const Buffer<uint64_t> hashes = HashRows(slice, count);
    for (size_t row = 0; row < count; ++row) {
      if (row + kPrefetchDistance < count) {
        __builtin_prefetch(&slots_[HomeOf(hashes[row + kPrefetchDistance], slots_.size())]);
      }
      const uint64_t own = (hashes[row] & kTagMask) | (begin + row + 1);
      for (size_t index = HomeOf(own, slots_.size());; index = (index + 1) & (slots_.size() - 1)) {
        const std::atomic_ref<uint64_t> place(slots_[index]);
        uint64_t slot = place.load(std::memory_order_relaxed);
        if (slot == 0 && place.compare_exchange_strong(slot, own, std::memory_order_relaxed))
          slot = own;
        const uint32_t number = static_cast<uint32_t>(slot) - 1;
        if (slot == own || (((slot ^ own) & kTagMask) == 0 && Equals(slice, row, number))) {
          numbers[begin + row] = number;
          break;
        }
      }
    }
  });
}

void KeyTable::Find(Keys keys, size_t rows, Buffer<uint32_t>& numbers) const {
  if (keys.empty() || size_ == 0) {
    numbers.assign(rows, size_ == 0 ? kAbsent : 0);
    return;
  }
  numbers.resize(rows);
  if (!array_.empty()) {
    const Kind kind = keys_[0].kind(0);
    const std::span<const uint32_t> array = array_.entries();
    for (size_t row = 0; row < rows; ++row) {
      const Term key = (*keys[0])[row];
      const uint64_t index = key.payload - array_.base();
      numbers[row] = key.kind == kind && index < array.size() ? array[index] : kAbsent;
    }
    return;
  }
  FindHashed(keys, std::views::iota(0U, static_cast<uint32_t>(rows)), HashRows(keys, rows),
             numbers);
}

void KeyTable::FindSome(Keys keys, std::span<const uint32_t> rows, std::span<const uint64_t> hashes,
                        std::span<uint32_t> numbers) const {
  if (size_ > 0) return FindHashed(keys, rows, hashes, numbers);
  for (const uint32_t row : rows) numbers[row] = kAbsent;
}

template <class Rows>
void KeyTable::FindHashed(Keys keys, const Rows& rows, std::span<const uint64_t> hashes,
                          std::span<uint32_t> numbers) const {
  const size_t count = rows.size();
  for (size_t i = 0; i < count; ++i) {
    Prefetch(slots_, keys_, rows, hashes, i);
    const size_t row = rows[i];
    numbers[row] = static_cast<uint32_t>(slots_[Probe(keys, row, hashes[row])]) - 1;
  }
}

StatusOr<bool> KeyTable::FitArray(const Column& column) {
  const Kind kind = column.kind(0);
  const bool plain = column.uniform() && !HasText(kind) && (size_ == 0 || keys_[0].Is(kind));
  payloads_ = plain ? payloads_.With(column.payloads()) : IdRange{0, UINT64_MAX};
  if (array_.Covers(payloads_)) return true;

  const uint64_t span = payloads_.span();
  const size_t keys = size_ + column.size();
  // A hash table turns into an array only when it would have to grow anyway.
  // A sparse array is the larger of the two, so it also needs memory to spare.
  if (span > kSparseness * keys || 2 * keys <= slots_.size() ||
      (span > 2 * keys && Crowded(*budget_, 2 * span * sizeof(uint32_t)))) {
    array_ = {};
    return false;
  }
  const IdRange room = array_.RoomFor(payloads_);
  HG_RETURN_IF_ERROR(memory_.Resize(bytes() + (room.span() + 1) * sizeof(uint32_t)));
  const size_t hashed = array_.empty() ? size_ : 0;
  slots_ = {};
  array_.Grow(room, kAbsent);
  for (uint32_t number = 0; number < hashed; ++number) {
    array_.entries()[keys_[0].payloads()[number] - array_.base()] = number;
  }
  return true;
}

void KeyTable::InsertIntoArray(const Column& column, Buffer<uint32_t>& numbers) {
  const std::span<const uint64_t> payloads = column.payloads();
  Buffer<uint64_t> added(payloads.size());
  uint32_t* const array = array_.entries().data();
  const uint64_t base = array_.base();
  const auto first = static_cast<uint32_t>(size_);
  uint32_t next = first;
  // Without branches: whether a key is new is as good as random.
  for (size_t row = 0; row < payloads.size(); ++row) {
    uint32_t& entry = array[payloads[row] - base];
    const uint32_t number = std::min(entry, next);
    added[next - first] = payloads[row];
    next += number == next ? 1 : 0;
    numbers[row] = entry = number;
  }
  std::copy_n(added.data(), next - first, keys_[0].Extend(column.kind(0), next - first));
  size_ = next;
}

Status KeyTable::FitSlots(size_t keys) {
  if (2 * keys <= slots_.size()) return OkStatus();
  const size_t count = std::bit_ceil(2 * keys);
  HG_RETURN_IF_ERROR(memory_.Resize(bytes() + count * sizeof(uint64_t)));
  Buffer<uint64_t> old = std::exchange(slots_, Buffer<uint64_t>(count, 0));
  if (old.empty()) {  // The keys so far were in the array.
    old.assign(size_, 0);
    if (size_ > 0) MixInto(keys_[0], old);
    for (size_t number = 0; number < size_; ++number) {
      old[number] = (old[number] & kTagMask) | (number + 1);
    }
  }
  for (const uint64_t slot : old) {
    if (slot == 0) continue;
    size_t index = HomeOf(slot, count);
    while (slots_[index] != 0) index = (index + 1) & (count - 1);
    slots_[index] = slot;
  }
  return OkStatus();
}

inline size_t KeyTable::Probe(Keys keys, size_t row, uint64_t hash) const {
  for (size_t index = HomeOf(hash, slots_.size());; index = (index + 1) & (slots_.size() - 1)) {
    const uint64_t slot = slots_[index];
    if (slot == 0) return index;
    if (((slot ^ hash) & kTagMask) == 0 && Equals(keys, row, static_cast<uint32_t>(slot) - 1))
      return index;
  }
}

inline bool KeyTable::Equals(Keys keys, size_t row, uint32_t number) const {
  size_t part = 0;
  while (part < keys.size() && (*keys[part])[row] == keys_[part][number]) ++part;
  return part == keys.size();
}

size_t KeyTable::bytes() const {
  size_t bytes = array_.entries().size_bytes() + slots_.capacity() * sizeof(uint64_t);
  for (const Column& column : keys_) bytes += column.bytes();
  return bytes;
}

}  // namespace hopgraph
