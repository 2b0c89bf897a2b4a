#include "storage/delta_writer.h"

#include <algorithm>
#include <utility>

namespace hopgraph::storage {

Status DeltaWriter::StageChange(const FamilyId& id, Change change) {
  if (change.size() == 0) return OkStatus();
  Tablet& tablet = tablets_.FindOrAdd(id.space, id.predicate);
  if (change.inserted.empty() && !tablet.MayHaveEntries(id.family)) return OkStatus();
  return Stage(tablet, id.family, NextDelta(/*clears=*/false, std::move(change)));
}

Status DeltaWriter::StageClear(Tablet& tablet, Family family) {
  if (!tablet.MayHaveEntries(family)) return OkStatus();
  return Stage(tablet, family, NextDelta(/*clears=*/true, {}));
}

void DeltaWriter::StageKey(std::string key, std::optional<std::string> value) {
  keys_[std::move(key)] = std::move(value);
}

Status DeltaWriter::Write(kv::Batch& batch) {
  std::string encoded;
  for (const auto& [id, delta] : staged_) {
    encoded.clear();
    EncodeDelta(*delta, encoded);
    batch.Put(RecordKey(id, Record::kDelta, delta->sequence), encoded);
  }
  for (const auto& [key, value] : std::exchange(keys_, {})) {
    if (value) {
      batch.Put(key, *value);
    } else {
      batch.Delete(key);
    }
  }
  Status status = tablets_.resources().database.Write(batch);
  if (status.ok()) {
    Release();
  } else {
    scheduler_.Fail(status);
  }
  return status;
}

Status DeltaWriter::Restore(const FamilyId& id, DeltaPtr delta) {
  sequence_ = std::max(sequence_, delta->sequence);
  AdvanceTo(delta->at);
  return Stage(tablets_.FindOrAdd(id.space, id.predicate), id.family, std::move(delta));
}

void DeltaWriter::Release() {
  Backlog added{
      .sequence = sequence_, .through = newest_, .crowded = std::exchange(crowded_, false)};
  for (const auto& [id, delta] : staged_) {
    added.families.insert(id);
    added.bytes += delta->memory.bytes();
  }
  staged_.clear();
  scheduler_.Add(std::move(added));
}

DeltaPtr DeltaWriter::NextDelta(bool clears, Change change) {
  return std::make_shared<const Delta>(tablets_.resources().budget, ++sequence_, newest_, clears,
                                       std::move(change));
}

Status DeltaWriter::Stage(Tablet& tablet, Family family, DeltaPtr delta) {
  HG_ASSIGN_OR_RETURN(const bool crowded, tablet.Add(family, delta));
  crowded_ |= crowded;
  staged_.push_back({tablet.IdOf(family), std::move(delta)});
  return OkStatus();
}

}  // namespace hopgraph::storage
