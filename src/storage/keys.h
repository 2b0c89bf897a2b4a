// The RocksDB keys of tablets. Part of the disk format, which docs/storage.md lays out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/status.h"
#include "catalog/family.h"

namespace hopgraph::storage {

struct FamilyId {
  Namespace space = kDefaultNamespace;
  NodeId predicate = 0;
  Family family = Family::kForward;

  friend auto operator<=>(const FamilyId&, const FamilyId&) = default;
};

// The keys that a family has many of. Each ends in a number.
enum class Record : uint8_t {
  kBlock = 0,
  kOutline = 1,  // What a directory holds of the block with the same number.
  kDelta = 2,
};

// Holds the timestamp through which deltas may have been folded.
std::string FoldedKey();

// A listing is present while its family may have blocks.
std::string ListingKey(const FamilyId& id);
// Present while a token family is kept up. It stands among the listings.
std::string IndexStateKey(const FamilyId& id);
bool IsIndexStateKey(std::string_view key);
std::string AllListingsPrefix();

std::string RecordKey(const FamilyId& id, Record record, uint64_t number);
std::string RecordPrefix(const FamilyId& id, Record record);
std::string AllDeltasPrefix();

// The family of a listing or a record.
StatusOr<FamilyId> FamilyOfKey(std::string_view key);
uint64_t NumberOfKey(std::string_view record_key);

}  // namespace hopgraph::storage
