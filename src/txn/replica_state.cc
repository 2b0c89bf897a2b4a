#include "txn/replica_state.h"

namespace hopgraph {

NodeId Progress::id_limit(Namespace space) const {
  for (const auto& [known, limit] : id_limits) {
    if (known == space) return limit;
  }
  return kFirstNodeId;
}

void Progress::set_id_limit(Namespace space, NodeId limit) {
  for (auto& [known, known_limit] : id_limits) {
    if (known != space) continue;
    known_limit = limit;
    return;
  }
  id_limits.emplace_back(space, limit);
}

std::string EncodeProgress(const Progress& progress) {
  std::string out = EncodePosition(progress.position);
  PutVarint(out, progress.timestamp);
  PutVarint(out, progress.catalog_version);
  PutVarint(out, progress.id_limits.size());
  for (const auto& [space, limit] : progress.id_limits) {
    PutVarint(out, space);
    PutVarint(out, limit);
  }
  return out;
}

Progress DecodeProgress(ByteReader& in) {
  Progress progress{DecodePosition(in), in.Varint(), in.Varint()};
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
    const auto space = static_cast<Namespace>(in.Varint());
    progress.id_limits.emplace_back(space, in.Varint());
  }
  return progress;
}

void PutCheckpoint(const Progress& progress, std::string_view catalog_changes, kv::Batch& batch) {
  batch.Put(KeyOf(ReplicaKey::kCatalog, 0), catalog_changes);
  batch.Put(KeyOf(ReplicaKey::kProgress), EncodeProgress(progress));
}

}  // namespace hopgraph
