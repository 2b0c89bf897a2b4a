// A node's own copy of the records that etcd still has, from which an etcd can be rebuilt.
#pragma once

#include <absl/functional/function_ref.h>

#include "kv/database.h"

namespace hopgraph {

// One thread at a time may call Trim; all else is thread-safe.
class LogTail {
 public:
  explicit LogTail(kv::Database& database) : database_(database) {}

  // It is as durable as what the node writes to its store afterwards.
  Status Keep(uint64_t index, std::string_view record);
  Status Trim(uint64_t through);
  // Ascending.
  Status ForEach(absl::FunctionRef<Status(std::string_view record)> visit) const;

 private:
  kv::Database& database_;
  uint64_t next_to_trim_ = 0;  // 0 until the first record has been looked for.
};

}  // namespace hopgraph
