#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>

#include "base/descriptor.h"
#include "log/log.h"

namespace hopgraph {

// The log of one process: segment files, each named after its first record, with one record for
// each group. Only the last record can be torn by a crash, as each is synced before the next is
// written; damage anywhere else is DataLoss. Nothing on disk changes before the first Append.
class LocalLog final : public Log {
 public:
  static constexpr size_t kSegmentBytes = 4 << 20;

  static bool HasSegments(const std::filesystem::path& folder);

  // The caller keeps other processes out of `folder`, and calls CatchUp once, before all else.
  LocalLog(std::filesystem::path folder, const LogPosition& applied,
           size_t segment_bytes = kSegmentBytes)
      : folder_(std::move(folder)), segment_bytes_(segment_bytes), tail_(applied) {}
  LocalLog(const LocalLog&) = delete;
  LocalLog& operator=(const LocalLog&) = delete;

  Status CatchUp(Visitor visit) override;
  StatusOr<LogPosition> Append(std::string_view group) override;

  // True if there are segments besides the one being written.
  bool Trimmable() const { return segments_.size() > 1; }
  // Deletes the finished segments that hold no record after `index`.
  Status Trim(uint64_t index);

 private:
  std::filesystem::path SegmentFile(uint64_t first) const;
  // Returns the index of the segment's last record.
  StatusOr<uint64_t> Replay(uint64_t first, Visitor visit);
  Status OpenForAppend();

  const std::filesystem::path folder_;
  const size_t segment_bytes_;
  LogPosition tail_;
  Descriptor file_;
  size_t used_ = 0;                // The bytes of records in the last segment.
  size_t allocated_ = 0;           // Those, and the zeros after them.
  std::deque<uint64_t> segments_;  // The first index of each.
};

}  // namespace hopgraph
