#include "cluster/log_tail.h"

#include "txn/replica_state.h"

namespace hopgraph {

Status LogTail::Keep(uint64_t index, std::string_view record) {
  kv::Batch batch;
  batch.Put(KeyOf(ReplicaKey::kLogRecord, index), record);
  return database_.Write(batch);
}

// Key by key and without a scan, since tombstones slow down both ranges and scans.
Status LogTail::Trim(uint64_t through) {
  if (next_to_trim_ == 0) {
    const std::string prefix = KeyOf(ReplicaKey::kLogRecord);
    Status scanned = database_.Scan(prefix, [&](std::string_view key, std::string_view) {
      next_to_trim_ = ByteReader(key.substr(prefix.size())).BigEndian();
      return Cancelled("the first is enough");
    });
    if (next_to_trim_ == 0) return scanned;
  }
  if (next_to_trim_ > through) return OkStatus();
  kv::Batch batch;
  while (next_to_trim_ <= through) batch.Delete(KeyOf(ReplicaKey::kLogRecord, next_to_trim_++));
  return database_.Write(batch);
}

Status LogTail::ForEach(absl::FunctionRef<Status(std::string_view)> visit) const {
  return database_.Scan(KeyOf(ReplicaKey::kLogRecord),
                        [&](std::string_view, std::string_view record) { return visit(record); });
}

}  // namespace hopgraph
