#pragma once

#include <chrono>
#include <deque>

#include "log/membership.h"

namespace hopgraph {

// How quickly one node's last few surveys of the log were answered. Every commit takes such a round
// trip, so it tells how good a sequencer the node makes. Not thread-safe.
class LogPace {
 public:
  void Note(const LogSurvey& survey, std::chrono::microseconds round_trip);

  // For LogMember: one of the slower round trips, or 0 until there are enough.
  std::chrono::microseconds round_trip() const;
  // Whether every one of them was slow, while a member of `survey` has kept up with the log and has
  // lately been several times as quick. That is never so if it is etcd that is slow.
  bool IsOutpaced(const LogSurvey& survey) const;

 private:
  struct Sample {
    std::chrono::microseconds round_trip;
    int64_t revision;
    uint64_t head;
  };

  std::deque<Sample> samples_;
};

}  // namespace hopgraph
