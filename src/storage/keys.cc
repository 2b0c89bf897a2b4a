#include "storage/keys.h"

#include "base/bytes.h"
#include "kv/database.h"

namespace hopgraph::storage {
namespace {

// A tablet covers the subjects from this one up to the first of its predicate's next tablet.
constexpr NodeId kFirstSubject = 0;
constexpr char kIndexStateSuffix = 1;

std::string FamilyPrefix(kv::Area area, const FamilyId& id) {
  std::string key = kv::KeyPrefix(area, id.space);
  PutBigEndian(key, id.predicate);
  PutBigEndian(key, kFirstSubject);
  key.push_back(static_cast<char>(id.family));
  return key;
}

}  // namespace

std::string FoldedKey() { return kv::KeyPrefix(kv::Area::kBlocks, kDefaultNamespace); }

std::string ListingKey(const FamilyId& id) { return FamilyPrefix(kv::Area::kTablets, id); }

std::string IndexStateKey(const FamilyId& id) { return ListingKey(id) + kIndexStateSuffix; }

bool IsIndexStateKey(std::string_view key) {
  static const size_t size = IndexStateKey({}).size();
  return key.size() == size;
}

std::string AllListingsPrefix() { return {static_cast<char>(kv::Area::kTablets)}; }

std::string RecordPrefix(const FamilyId& id, Record record) {
  std::string key =
      FamilyPrefix(record == Record::kDelta ? kv::Area::kDeltas : kv::Area::kBlocks, id);
  key.push_back(static_cast<char>(record));
  return key;
}

std::string RecordKey(const FamilyId& id, Record record, uint64_t number) {
  std::string key = RecordPrefix(id, record);
  PutBigEndian(key, number);
  return key;
}

std::string AllDeltasPrefix() { return {static_cast<char>(kv::Area::kDeltas)}; }

StatusOr<FamilyId> FamilyOfKey(std::string_view key) {
  ByteReader in(key);
  in.Byte();  // The area.
  const auto space = static_cast<Namespace>(in.BigEndian(sizeof(Namespace)));
  const NodeId predicate = in.BigEndian();
  const NodeId first_subject = in.BigEndian();
  const uint8_t family = in.Byte();
  if (!in.ok() || first_subject != kFirstSubject || family >= kStoredFamilyCount) {
    return DataLoss("a key of the tablet of predicate {} is damaged", predicate);
  }
  return FamilyId{space, predicate, static_cast<Family>(family)};
}

uint64_t NumberOfKey(std::string_view record_key) {
  return ByteReader(record_key.substr(record_key.size() - sizeof(uint64_t))).BigEndian();
}

}  // namespace hopgraph::storage
