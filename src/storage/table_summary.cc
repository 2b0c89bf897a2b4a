#include "storage/table_summary.h"

#include "base/bytes.h"

namespace hopgraph::storage {

std::string EncodeTableSummary(const TableSummary& summary) {
  std::string out;
  PutVarint(out, summary.families.size());
  for (const FamilyId& id : summary.families) PutSized(out, ListingKey(id));
  for (const std::vector<BucketRun>& runs : summary.runs) {
    PutVarint(out, runs.size());
    for (const BucketRun& run : runs) {
      PutVarint(out, run.predicate);
      PutSized(out, run.steps);
    }
  }
  return out;
}

StatusOr<TableSummary> DecodeTableSummary(std::string_view bytes) {
  ByteReader in(bytes);
  TableSummary summary;
  for (uint64_t left = in.Varint(); left > 0; --left) {
    HG_ASSIGN_OR_RETURN(summary.families.emplace_back(), FamilyOfKey(in.Sized()));
  }
  for (std::vector<BucketRun>& runs : summary.runs) {
    for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
      runs.push_back({in.Varint(), std::string(in.Sized())});
    }
  }
  if (!in.ok()) return DataLoss("the summary of a table is cut short");
  return summary;
}

}  // namespace hopgraph::storage
