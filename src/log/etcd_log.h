#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "log/etcd.h"
#include "log/log.h"

namespace hopgraph {

// The largest value that we put in etcd, which keeps thousands of its last requests in memory.
inline constexpr size_t kEtcdValueBytes = 64 << 10;

// Returns the position in `found`, the result of getting the head after `known` was reached. Fails
// with DataLoss if etcd has been emptied, replaced or rewound since.
StatusOr<LogPosition> CheckHead(const std::vector<EtcdEntry>& found, const LogPosition& known);

// Fails with Unavailable if `found`, the result of getting etcd_keys::kRecovering, is not empty.
Status CheckNotRecovering(const std::vector<EtcdEntry>& found);

// A cluster's log. CatchUp fails with Unavailable while etcd is away, and can then be repeated; any
// other error needs an operator.
class EtcdLog final : public Log {
 public:
  // Is given each record of the log, before its group is visited or Append returns.
  using Keeper = std::function<Status(uint64_t index, std::string_view record)>;

  // `start` is the end of a group. The log retains at most `capacity` bytes. `keep` may be null.
  EtcdLog(Etcd& etcd, const LogPosition& start, uint64_t capacity, std::stop_token stop,
          Keeper keep = nullptr);

  Status CatchUp(Visitor visit) override;
  // Only while the term lasts; fails with Unavailable once it is over. Waits for etcd for as long
  // as it takes to learn the outcome, or until `stop`.
  StatusOr<LogPosition> Append(std::string_view group) override;
  uint64_t Room() const override;

  // The Election::term under which to append.
  void set_term(std::string term) { term_ = std::move(term); }
  // Thread-safe.
  void NoteTrimmed(const LogPosition& through) { trimmed_bytes_ = through.bytes; }

 private:
  Status Accept(std::string_view bytes, Visitor visit);
  Status Decide(const EtcdTxn& txn);

  Etcd& etcd_;
  const uint64_t capacity_;
  const std::stop_token stop_;
  const Keeper keep_;
  std::string term_;
  LogPosition tail_;
  std::string unfinished_;  // The payloads of the group that the tail is within.
  std::atomic<uint64_t> tail_bytes_;
  std::atomic<uint64_t> trimmed_bytes_ = 0;
};

}  // namespace hopgraph
