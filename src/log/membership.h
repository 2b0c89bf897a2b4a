// The storage nodes that follow a cluster's log, and the trimming of what they all hold. None of it
// needs a sequencer. Each function fails with Unavailable while etcd is away, and can be repeated.
#pragma once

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
};

// The state of the log at one revision of etcd.
struct LogSurvey {
  int64_t revision = 0;
  LogPosition head;
  LogPosition trimmed;
  LogPosition checkpoint;
  int64_t trimmed_revision = 0;
  std::vector<LogMember> members;

  // The furthest position that every member holds durably.
  LogPosition Floor() const;
};

struct LogStart {
  LogPosition position;
  std::string checkpoint;  // The state at that position, unless it is the very beginning.
};

// Registers a node that has applied nothing, creating the log if there is none.
StatusOr<LogStart> JoinLog(Etcd& etcd, uint64_t token, const std::string& address);

// `known` is a position that the caller has applied; see CheckHead.
StatusOr<LogSurvey> SurveyLog(Etcd& etcd, const LogPosition& known);

Status ReportMember(Etcd& etcd, const LogMember& member);

// Stores `checkpoint`, the state at `at`, and deletes the records through survey.Floor(), which
// must not be after `at`. Does nothing if a node has joined or trimmed since the survey.
Status TrimLog(Etcd& etcd, const LogSurvey& survey, const LogPosition& at,
               std::string_view checkpoint);

}  // namespace hopgraph
