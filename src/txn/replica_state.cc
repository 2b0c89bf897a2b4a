#include "txn/replica_state.h"

namespace hopgraph {

SpaceProgress Progress::of(Namespace space) const {
  for (const SpaceProgress& known : spaces) {
    if (known.space == space) return known;
  }
  return {space};
}

SpaceProgress& Progress::Edit(Namespace space) {
  for (SpaceProgress& known : spaces) {
    if (known.space == space) return known;
  }
  return spaces.emplace_back(SpaceProgress{space});
}

std::string EncodeProgress(const Progress& progress) {
  std::string out = EncodePosition(progress.position);
  PutVarint(out, progress.timestamp);
  PutVarint(out, progress.catalog_version);
  PutVarint(out, progress.restored_at);
  out.push_back(progress.ends_load ? 1 : 0);
  PutVarint(out, progress.spaces.size());
  for (const SpaceProgress& space : progress.spaces) {
    PutVarint(out, space.space);
    PutVarint(out, space.id_limit);
    EncodeUidState(space.uids, out);
  }
  PutVarint(out, progress.horizon);
  return out;
}

Progress DecodeProgress(ByteReader& in) {
  Progress progress{DecodePosition(in), in.Varint(), in.Varint(), in.Varint(), in.Byte() != 0};
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
    progress.spaces.push_back(
        {static_cast<Namespace>(in.Varint()), in.Varint(), DecodeUidState(in)});
  }
  progress.horizon = in.Varint();
  return progress;
}

void PutCheckpoint(const Progress& progress, std::string_view catalog_changes, kv::Batch& batch) {
  batch.Put(KeyOf(ReplicaKey::kCatalog, 0), catalog_changes);
  batch.Put(KeyOf(ReplicaKey::kProgress), EncodeProgress(progress));
}

}  // namespace hopgraph
