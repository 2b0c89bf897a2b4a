// Statistics are added up from small summaries of blocks, so that they never need a block read.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "catalog/family.h"
#include "catalog/statistics.h"
#include "postings/list_batch.h"
#include "term/text_arena.h"

namespace hopgraph::storage {

// Appends the summary of `lists`, of which there must be one at least. Part of the disk format.
void EncodeSummary(const ListBatch& lists, Family family, std::string& out);

class StatisticsBuilder {
 public:
  Status Add(std::string_view summary);
  // Allows for entries that no summary describes.
  void AddUnknown(uint64_t entries) { totals_.entries += entries; }
  // Allows for erasures that the summaries do not reflect.
  void Subtract(uint64_t entries) { erased_ += entries; }
  FamilyStatistics Finish() &&;

 private:
  struct Sample {
    Term key;
    double weight;  // The entries that it stands for.
  };

  std::vector<KeyCount> HeavyHitters() const;
  std::vector<Term> Quantiles();

  FamilyStatistics totals_;  // Until Finish, `keys` and `squared_sizes` leave out named_.
  uint64_t erased_ = 0;
  TextArena arena_;
  absl::flat_hash_map<Term, uint64_t, TermHash> named_;
  std::vector<Sample> samples_;
};

}  // namespace hopgraph::storage
