#include "dictionary/name_index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "base/bytes.h"

namespace hopgraph {
namespace {

// The byte after the namespace in a key.
enum class Part : char { kBucket = 0, kShape = 1, kLoose = 2 };

constexpr int kIdBits = 8 * PackedIndexShape::kMaxIdBytes;
constexpr int kMaxBucketBits = 32;
constexpr uint64_t kNamesPerBucket = 2048;  // At most, on average.

std::string PartPrefix(Namespace space, Part part) {
  return kv::KeyPrefix(kv::Area::kIdsByName, space) + static_cast<char>(part);
}

std::string BucketKey(Namespace space, uint64_t bucket) {
  std::string key = PartPrefix(space, Part::kBucket);
  PutBigEndian(key, bucket, kMaxBucketBits / 8);
  return key;
}

PackedIndexShape ShapeFor(NodeId id_limit) {
  HG_CHECK(id_limit >> kIdBits == 0);
  return {.bucket_bits = static_cast<int>(std::bit_width(id_limit / kNamesPerBucket | 1)),
          .id_bytes = static_cast<int>(std::bit_width(id_limit) + 7) / 8};
}

Status Damaged() { return DataLoss("the index of names is damaged"); }

}  // namespace

uint64_t StableNameHash(std::string_view name) { return XXH3_64bits(name.data(), name.size()); }

PackedIndexWriter::PackedIndexWriter(kv::TableWriter& table, Namespace space, NodeId id_limit)
    : table_(table), space_(space), shape_(ShapeFor(id_limit)) {}

Status PackedIndexWriter::Add(uint64_t hash, NodeId id) {
  if (shape_.Bucket(hash) != bucket_) {
    HG_RETURN_IF_ERROR(FlushBucket());
    bucket_ = shape_.Bucket(hash);
  }
  PutBigEndian(entries_, shape_.Fingerprint(hash), PackedIndexShape::kFingerprintBytes);
  PutBigEndian(entries_, id, shape_.id_bytes);
  return OkStatus();
}

Status PackedIndexWriter::FlushBucket() {
  if (!entries_.empty()) HG_RETURN_IF_ERROR(table_.Put(BucketKey(space_, bucket_), entries_));
  entries_.clear();
  return OkStatus();
}

Status PackedIndexWriter::Finish() {
  HG_RETURN_IF_ERROR(FlushBucket());
  const std::string shape = {static_cast<char>(shape_.bucket_bits),
                             static_cast<char>(shape_.id_bytes)};
  return table_.Put(PartPrefix(space_, Part::kShape), shape);
}

Buffer<NameIndex::HashedRow> NameIndex::SortedHashes(const Column& names) {
  Buffer<HashedRow> hashes(names.size());
  for (uint32_t row = 0; row < names.size(); ++row) {
    hashes[row] = {StableNameHash(names[row].text().value()), row};
  }
  std::ranges::sort(hashes, {}, &HashedRow::hash);
  return hashes;
}

void NameIndex::Add(Namespace space, NodeId first, const Column& names, kv::Batch& batch) {
  const std::string prefix = PartPrefix(space, Part::kLoose);
  std::string key;
  std::string id;
  // RocksDB's memtable takes ascending keys faster.
  for (const HashedRow& name : SortedHashes(names)) {
    PutBigEndian(key.assign(prefix), name.hash);
    PutVarint(id.erase(), first + name.row);
    batch.Append(key, id);
  }
}

Status NameIndex::Remove(Namespace space, uint64_t hash, NodeId begin, NodeId end,
                         kv::Batch& batch) const {
  std::string key = PartPrefix(space, Part::kLoose);
  PutBigEndian(key, hash);
  std::string ids;
  HG_RETURN_IF_ERROR(database_.Get(key, ids).status());
  std::string others;
  for (ByteReader in(ids); !in.rest().empty();) {
    if (const NodeId id = in.Varint(); id < begin || id >= end) PutVarint(others, id);
  }
  if (others.empty()) {
    batch.Delete(key);
  } else {
    batch.Put(key, others);
  }
  return OkStatus();
}

StatusOr<Buffer<NameIndex::Candidate>> NameIndex::Find(Namespace space, const Column& names) {
  const Buffer<HashedRow> hashes = SortedHashes(names);
  Buffer<Candidate> found;
  HG_RETURN_IF_ERROR(FindPacked(space, hashes, found));
  HG_RETURN_IF_ERROR(FindLoose(space, hashes, found));
  return found;
}

StatusOr<NameIndex::Packed*> NameIndex::PackedOf(Namespace space) {
  const std::lock_guard lock(mutex_);
  if (const auto known = packed_.find(space); known != packed_.end()) return &known->second;
  std::string value;
  HG_ASSIGN_OR_RETURN(const bool present, database_.Get(PartPrefix(space, Part::kShape), value));
  if (!present) return &packed_[space];
  ByteReader in(value);
  const PackedIndexShape shape = {.bucket_bits = in.Byte(), .id_bytes = in.Byte()};
  if (!in.ok() || shape.bucket_bits == 0 || shape.bucket_bits > kMaxBucketBits ||
      shape.id_bytes > PackedIndexShape::kMaxIdBytes) {
    return Damaged();
  }
  Packed& packed = packed_[space];
  packed.shape = shape;
  while (packed.buckets.size() >> shape.bucket_bits == 0) packed.buckets.emplace_back(budget_);
  return &packed;
}

StatusOr<std::shared_ptr<const NameIndex::Bucket>> NameIndex::ReadBucket(Namespace space,
                                                                         Packed& packed,
                                                                         uint64_t number) {
  CacheCell& cell = packed.buckets[number];
  if (auto cached = cell.Get<Bucket>()) return cached;
  std::string value;
  HG_RETURN_IF_ERROR(database_.Get(BucketKey(space, number), value).status());
  const size_t entry_bytes = PackedIndexShape::kFingerprintBytes + packed.shape.id_bytes;
  if (value.size() % entry_bytes != 0) return Damaged();
  auto bucket = std::make_shared<Bucket>(value.size() / entry_bytes);
  ByteReader in(value);
  for (uint64_t& entry : *bucket) {
    entry = in.BigEndian(PackedIndexShape::kFingerprintBytes) << kIdBits;
    entry |= in.BigEndian(packed.shape.id_bytes);
  }
  cell.Put(bucket, sizeof(Bucket) + bucket->capacity() * sizeof(uint64_t));
  return bucket;
}

Status NameIndex::FindPacked(Namespace space, std::span<const HashedRow> hashes,
                             Buffer<Candidate>& found) {
  HG_ASSIGN_OR_RETURN(Packed* const packed, PackedOf(space));
  const PackedIndexShape shape = packed->shape;
  if (shape.bucket_bits == 0) return OkStatus();
  std::shared_ptr<const Bucket> bucket;
  uint64_t number = 0;
  for (const auto [hash, row] : hashes) {
    if (!bucket || shape.Bucket(hash) != number) {
      number = shape.Bucket(hash);
      HG_ASSIGN_OR_RETURN(bucket, ReadBucket(space, *packed, number));
    }
    const auto fingerprint = [](uint64_t entry) { return entry >> kIdBits; };
    for (const uint64_t entry :
         std::ranges::equal_range(*bucket, shape.Fingerprint(hash), {}, fingerprint)) {
      found.push_back({row, entry & ((uint64_t{1} << kIdBits) - 1)});
    }
  }
  return OkStatus();
}

Status NameIndex::FindLoose(Namespace space, std::span<const HashedRow> hashes,
                            Buffer<Candidate>& found) {
  const std::string prefix = PartPrefix(space, Part::kLoose);
  const size_t key_size = prefix.size() + sizeof(uint64_t);
  std::string bytes;
  for (const HashedRow& name : hashes) PutBigEndian(bytes.append(prefix), name.hash);
  std::vector<std::string_view> keys(hashes.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = {&bytes[i * key_size], key_size};
  return database_.GetMany(keys, [&](size_t i, std::string_view ids) {
    ByteReader in(ids);
    while (!in.rest().empty()) found.push_back({hashes[i].row, in.Varint()});
    return in.ok() ? OkStatus() : Damaged();
  });
}

}  // namespace hopgraph
