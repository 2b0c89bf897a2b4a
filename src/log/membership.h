// The storage nodes that follow a cluster's log, and the trimming of what they all hold. None of it
// needs a sequencer. Each function fails with Unavailable while etcd is away, and can be repeated.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "log/etcd.h"
#include "log/record.h"

namespace hopgraph {

struct LogMember {
  uint64_t token = 0;
  std::string address;
  LogPosition durable;  // The log is kept from here on.
  std::string zone;
  uint32_t replicas = 1;
  std::chrono::microseconds round_trip{};  // As LogPace gives it.
  int64_t reported_revision = 0;           // In a survey.
};

// The state of the log at one revision of etcd.
struct LogSurvey {
  int64_t revision = 0;
  LogPosition head;
  LogPosition trimmed;
  LogPosition checkpoint;
  int64_t trimmed_revision = 0;
  uint64_t last_recovery = 0;  // Random, or 0 if there has been none.
  std::vector<LogMember> members;
  std::vector<uint64_t> dropped;  // Tokens.

  // The furthest position that every member holds durably.
  LogPosition Floor() const;
};

struct LogStart {
  LogPosition position;
  std::string checkpoint;  // The state at that position, unless it is the very beginning.
};

// Registers a node that has applied nothing, creating the log if there is none.
StatusOr<LogStart> JoinLog(Etcd& etcd, LogMember member);

// `known` is a position that the caller has applied; see CheckHead.
StatusOr<LogSurvey> SurveyLog(Etcd& etcd, const LogPosition& known);

// Does nothing for a member that was dropped.
Status ReportMember(Etcd& etcd, const LogMember& member);
// Stops keeping the log for a node, for good, and tells the node that it may empty its folder.
Status DropMember(Etcd& etcd, uint64_t token);
StatusOr<bool> WasDropped(Etcd& etcd, uint64_t token);

// Stores the state at `at` in pieces, for as long as `conditions` hold. Returns whether they did.
StatusOr<bool> StoreCheckpoint(Etcd& etcd, const std::vector<EtcdTxn::Condition>& conditions,
                               const LogPosition& at, std::string_view checkpoint);

// Stores `checkpoint`, the state at `at`, and deletes the records through survey.Floor(), which
// must not be after `at`. Does nothing if a node has joined or trimmed since the survey.
Status TrimLog(Etcd& etcd, const LogSurvey& survey, const LogPosition& at,
               std::string_view checkpoint);

}  // namespace hopgraph
