// What a store must know of a table file of blocks without reading it.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "storage/keys.h"
#include "storage/predicate_index.h"

namespace hopgraph::storage {

// The buckets of the predicate index in which one family has keys: about a byte for each.
struct BucketRun {
  NodeId predicate = 0;
  std::string steps;  // Varints, each the distance from the bucket before.
};

struct TableSummary {
  std::vector<FamilyId> families;
  std::array<std::vector<BucketRun>, kPositions.size()> runs;
};

std::string EncodeTableSummary(const TableSummary& summary);
StatusOr<TableSummary> DecodeTableSummary(std::string_view bytes);

}  // namespace hopgraph::storage
