// The names that one run of a load has met, under numbers of the run's own.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/status.h"
#include "loader/scratch.h"
#include "term/column.h"

namespace hopgraph::loader {

inline constexpr uint32_t kNoPredicate = UINT32_MAX;

// What a run knows of a name.
struct NameFacts {
  // A bit for each predicate of which this is a subject. Past 64 predicates, bits are shared.
  uint64_t predicate_set = 0;
  uint32_t local_id = 0;
  uint32_t predicate = kNoPredicate;  // Its number as a predicate.
};

class NameTable {
 public:
  using Handle = uint32_t;
  struct Record {
    NameFacts facts;
    uint32_t size = 0;  // Of the name, which follows.
    bool is_graph = false;
  };

  // `memory_bytes` includes what WriteSorted needs.
  explicit NameTable(size_t memory_bytes);

  // Sets handles[row] for each kName of `terms`, adding those that are new.
  void Intern(const Column& terms, Buffer<Handle>& handles);
  // Valid until the next Intern.
  Record& operator[](Handle handle) { return *reinterpret_cast<Record*>(&heap_[handle]); }

  uint32_t size() const { return size_; }
  bool full() const;
  // Writes the names in ascending order, for NameCursor, and empties the table.
  Status WriteSorted(SpillWriter& writer);

 private:
  struct Slot {
    uint32_t hash = 0;
    Handle handle = 0;  // 0 if the slot is free.
  };

  std::string_view NameOf(Handle handle);
  Handle FindOrAdd(const Text& name);
  void Grow();

  const size_t memory_bytes_;
  Buffer<Slot> slots_;     // Linear probing, at most half full.
  Buffer<uint64_t> heap_;  // Records, each followed by its name. A handle is an index.
  uint32_t size_ = 0;
};

// Reads what NameTable::WriteSorted wrote.
class NameCursor {
 public:
  explicit NameCursor(const Spill& spill) : reader_(spill) {}

  StatusOr<bool> Next();
  std::string_view key() const { return name_; }
  const NameFacts& facts() const { return facts_; }

 private:
  SpillReader reader_;
  std::string name_;
  NameFacts facts_;
};

}  // namespace hopgraph::loader
