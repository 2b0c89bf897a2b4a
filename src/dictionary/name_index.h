// From the hash of a name to the ids that may have it. docs/bulk-loading.md gives the format.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/ids.h"
#include "base/memory_budget.h"
#include "base/status.h"
#include "kv/database.h"
#include "term/column.h"

namespace hopgraph {

// Part of the disk format.
uint64_t StableNameHash(std::string_view name);

// How the bindings of a bulk load are packed: a hash's top bits choose a bucket, and the next 24,
// its fingerprint, stand beside the id.
struct PackedIndexShape {
  static constexpr int kFingerprintBytes = 3;
  static constexpr int kMaxIdBytes = 5;

  uint64_t Bucket(uint64_t hash) const { return hash >> (64 - bucket_bits); }
  uint64_t Fingerprint(uint64_t hash) const {
    return hash << bucket_bits >> (64 - 8 * kFingerprintBytes);
  }

  int bucket_bits = 0;  // 0 if there was no bulk load.
  int id_bytes = 0;
};

// Writes the index of a bulk load into a table.
class PackedIndexWriter {
 public:
  // Every id lies below `id_limit`, and about as many names as that are to come.
  PackedIndexWriter(kv::TableWriter& table, Namespace space, NodeId id_limit);

  // Hashes must not descend.
  Status Add(uint64_t hash, NodeId id);
  // Puts the last keys. The caller finishes the table.
  Status Finish();

 private:
  Status FlushBucket();

  kv::TableWriter& table_;
  const Namespace space_;
  const PackedIndexShape shape_;
  uint64_t bucket_ = 0;
  std::string entries_;
};

// Thread-safe.
class NameIndex {
 public:
  struct Candidate {
    uint32_t row;
    NodeId id;
  };

  NameIndex(const kv::Database& database, MemoryBudget& budget)
      : database_(database), budget_(budget) {}

  // Adds `names`, bound to `first` and the ids after it.
  static void Add(Namespace space, NodeId first, const Column& names, kv::Batch& batch);
  // Takes the ids in [begin, end) from those that Add has listed under `hash`.
  Status Remove(Namespace space, uint64_t hash, NodeId begin, NodeId end, kv::Batch& batch) const;

  // Returns the id of each of `names` that has one and, rarely, ids of other names.
  StatusOr<Buffer<Candidate>> Find(Namespace space, const Column& names);

 private:
  struct HashedRow {
    uint64_t hash;
    uint32_t row;
  };
  // Its entries ascend, each a fingerprint above an id of kMaxIdBytes.
  using Bucket = Buffer<uint64_t>;
  struct Packed {
    PackedIndexShape shape;
    std::deque<CacheCell> buckets;
  };

  static Buffer<HashedRow> SortedHashes(const Column& names);
  StatusOr<Packed*> PackedOf(Namespace space);
  StatusOr<std::shared_ptr<const Bucket>> ReadBucket(Namespace space, Packed& packed,
                                                     uint64_t number);
  Status FindPacked(Namespace space, std::span<const HashedRow> hashes, Buffer<Candidate>& found);
  Status FindLoose(Namespace space, std::span<const HashedRow> hashes, Buffer<Candidate>& found);

  const kv::Database& database_;
  MemoryBudget& budget_;
  std::mutex mutex_;  // Guards packed_, whose values never change shape.
  std::map<Namespace, Packed> packed_;
};

}  // namespace hopgraph
