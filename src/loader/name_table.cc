#include "loader/name_table.h"

#include <algorithm>
#include <new>

#include "base/sort.h"
#include "dictionary/front_coding.h"

namespace hopgraph::loader {
namespace {

constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kFirstSlots = 1024;
// A larger table would save few repeats of names, and miss the processor's caches more.
constexpr size_t kLargestTable = size_t{64} << 20;
// Up to four slots, and an item and a key while sorting.
constexpr size_t kBytesPerName = 4 * kWord + sizeof(uint32_t) + sizeof(WideKey);
constexpr size_t kLookAhead = 12;

constexpr size_t RecordWords(size_t name_size) {
  return (sizeof(NameTable::Record) + name_size + kWord - 1) / kWord;
}

// A record and a usual name span two cache lines.
[[gnu::always_inline]] inline void PrefetchRecord(const uint64_t& first_word) {
  __builtin_prefetch(&first_word);
  __builtin_prefetch(&first_word + 8);
}

}  // namespace

NameTable::NameTable(size_t memory_bytes)
    : memory_bytes_(std::min(memory_bytes, kLargestTable)), slots_(kFirstSlots, Slot()) {
  heap_.reserve(memory_bytes_ / kWord);  // Takes no memory until it is written.
  heap_.resize(1);
}

bool NameTable::full() const {
  return heap_.size() * kWord + size_ * kBytesPerName > memory_bytes_;
}

std::string_view NameTable::NameOf(Handle handle) {
  const Record& record = (*this)[handle];
  return {reinterpret_cast<const char*>(&record + 1), record.size};
}

NameTable::Handle NameTable::FindOrAdd(const Text& name) {
  const size_t mask = slots_.size() - 1;
  size_t index = name.hash() & mask;
  for (; slots_[index].handle != 0; index = (index + 1) & mask) {
    const Slot slot = slots_[index];
    if (slot.hash == name.hash() && NameOf(slot.handle) == name.value()) return slot.handle;
  }
  const auto handle = static_cast<Handle>(heap_.size());
  auto* record = new (heap_.extend(RecordWords(name.value().size())))
      Record{.facts = {.local_id = size_++}, .size = static_cast<uint32_t>(name.value().size())};
  std::ranges::copy(name.value(), reinterpret_cast<char*>(record + 1));
  slots_[index] = {name.hash(), handle};
  if (size_ > slots_.size() / 2) Grow();
  return handle;
}

void NameTable::Grow() {
  Buffer<Slot> grown(2 * slots_.size(), Slot());
  const size_t mask = grown.size() - 1;
  for (const Slot slot : slots_) {
    if (slot.handle == 0) continue;
    size_t index = slot.hash & mask;
    while (grown[index].handle != 0) index = (index + 1) & mask;
    grown[index] = slot;
  }
  slots_.swap(grown);
}

void NameTable::Intern(const Column& terms, Buffer<Handle>& handles) {
  handles.resize(terms.size());
  if ((terms.kinds() & KindBit(Kind::kName)) == 0) return;
  const auto is_name = [&](size_t row) {
    return row < terms.size() && terms.kind(row) == Kind::kName;
  };
  const auto home = [&](size_t row) {
    return &slots_[terms[row].text().hash() & (slots_.size() - 1)];
  };
  for (size_t row = 0; row < terms.size(); ++row) {
    // A lookup misses the cache at its slot and then at its record, so both are fetched ahead.
    if (is_name(row + 2 * kLookAhead)) __builtin_prefetch(home(row + 2 * kLookAhead));
    if (is_name(row + kLookAhead)) PrefetchRecord(heap_[home(row + kLookAhead)->handle]);
    if (is_name(row)) handles[row] = FindOrAdd(terms[row].text());
  }
}

Status NameTable::WriteSorted(SpillWriter& writer) {
  Buffer<Handle> order;
  order.reserve(size_);
  for (Handle handle = 1; handle < heap_.size(); handle += RecordWords((*this)[handle].size)) {
    order.push_back(handle);
  }
  SortByText(order, [this](Handle handle) { return NameOf(handle); });

  std::string_view previous;
  for (size_t i = 0; i < order.size(); ++i) {
    if (i + kLookAhead < order.size()) PrefetchRecord(heap_[order[i + kLookAhead]]);
    const NameFacts& facts = (*this)[order[i]].facts;
    const std::string_view name = NameOf(order[i]);
    PutFrontCoded(writer.out(), name, std::exchange(previous, name));
    PutVarint(writer.out(), facts.predicate_set);
    PutVarint(writer.out(), facts.local_id);
    PutVarint(writer.out(), facts.predicate + 1U);  // kNoPredicate wraps around to 0.
    HG_RETURN_IF_ERROR(writer.EndRecord());
  }
  slots_.assign(slots_.size(), Slot());
  heap_.resize(1);
  size_ = 0;
  return OkStatus();
}

StatusOr<bool> NameCursor::Next() {
  HG_ASSIGN_OR_RETURN(const bool more, reader_.Next());
  if (!more) return false;
  ByteReader& in = reader_.in();
  ReadFrontCoded(in, name_);
  facts_ = {.predicate_set = in.Varint(),
            .local_id = static_cast<uint32_t>(in.Varint()),
            .predicate = static_cast<uint32_t>(in.Varint()) - 1U};
  return true;
}

}  // namespace hopgraph::loader
