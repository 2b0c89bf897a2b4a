#include "exec/spilled_join.h"

#include <algorithm>

#include "exec/join_table.h"

namespace hopgraph {

SpilledJoin::SpilledJoin(const HashJoin& join, const StageSetup& setup)
    : join_(join),
      setup_(setup),
      context_(setup),
      variables_(JoinedVariables(join, setup.step)),
      table_(context_, variables_),
      probes_(context_, variables_),
      unbound_(join.shared.size()) {}

Status SpilledJoin::AddToTable(const Batch& batch) {
  CountUnbound(batch);
  return table_.Append(batch);
}

Status SpilledJoin::AddProbes(const Batch& batch) {
  CountUnbound(batch);
  return probes_.Append(batch);
}

Status SpilledJoin::Finish() {
  ChooseKeys();
  return Join(table_, probes_, 0);
}

void SpilledJoin::CountUnbound(const Batch& batch) {
  for (size_t i = 0; i < join_.shared.size(); ++i) {
    uint64_t count = 0;
    for (size_t row = 0; row < batch.rows; ++row)
      count += batch.at(join_.shared[i], row).bound() ? 0 : 1;
    unbound_[i] += count;
  }
}

// The shared variables that are always bound, or else the one that most often is.
void SpilledJoin::ChooseKeys() {
  size_t best = 0;
  for (size_t i = 0; i < join_.shared.size(); ++i) {
    if (unbound_[i] == 0) keys_.push_back(join_.shared[i]);
    if (unbound_[i] < unbound_[best]) best = i;
  }
  if (keys_.empty() && !join_.shared.empty()) keys_.push_back(join_.shared[best]);
}

Status SpilledJoin::Join(SpilledRows& table, SpilledRows& probes, int level) const {
  const size_t bytes = table.bytes() + table.size() * JoinTable::kIndexBytesPerRow;
  // Splitting writes and reads both sides, which costs more than a few passes over the probes.
  if (keys_.empty() || level == SpillPartitions::kMaxLevel || probes.size() <= kBatchRows ||
      !Crowded(context_.budget(), bytes / 2)) {
    return JoinInChunks(table, probes);
  }
  SpillPartitions table_parts(context_, variables_, keys_, level);
  SpillPartitions probe_parts(context_, variables_, keys_, level);
  SpilledRows unkeyed_table(context_, variables_);
  SpilledRows unkeyed_probes(context_, variables_);
  HG_RETURN_IF_ERROR(Split(table, table_parts, unkeyed_table));
  HG_RETURN_IF_ERROR(Split(probes, probe_parts, unkeyed_probes));
  HG_RETURN_IF_ERROR(JoinInChunks(table, unkeyed_probes));
  return SpillPartitions::ForEachIndex(setup_.site.parallel && level == 0, [&](size_t index) {
    SpilledRows& part = table_parts[index];
    HG_RETURN_IF_ERROR(JoinInChunks(unkeyed_table, probe_parts[index]));
    const bool inseparable = part.size() > table.size() / 4 * 3;
    return inseparable ? JoinInChunks(part, probe_parts[index])
                       : Join(part, probe_parts[index], level + 1);
  });
}

Status SpilledJoin::JoinInChunks(SpilledRows& table, SpilledRows& probes) const {
  if (probes.size() == 0) return OkStatus();
  HG_RETURN_IF_ERROR(table.Flush());
  for (size_t piece = 0; piece < table.pieces();) {
    JoinTable chunk(join_, setup_);
    while (piece < table.pieces() && !chunk.crowded()) {
      HG_ASSIGN_OR_RETURN(const Batch batch, table.Read(piece++));
      HG_RETURN_IF_ERROR(chunk.Add(batch));
    }
    HG_RETURN_IF_ERROR(chunk.Index());
    HG_RETURN_IF_ERROR(probes.ForEach([&](const Batch& batch) { return chunk.Probe(batch); }));
  }
  return OkStatus();
}

Status SpilledJoin::Split(SpilledRows& rows, SpillPartitions& partitions,
                          SpilledRows& unkeyed) const {
  HG_RETURN_IF_ERROR(rows.ForEach([&](const Batch& batch) {
    Selection with_keys;
    Selection without;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      const auto bound = [&](Var key) { return batch.at(key, row).bound(); };
      (std::ranges::all_of(keys_, bound) ? with_keys : without).push_back(row);
    }
    HG_RETURN_IF_ERROR(unkeyed.Append(GatherRows(batch, without, variables_)));
    return partitions.Add(GatherRows(batch, with_keys, variables_));
  }));
  HG_RETURN_IF_ERROR(unkeyed.Flush());
  return partitions.Flush();
}

}  // namespace hopgraph
