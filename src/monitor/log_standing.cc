#include "monitor/log_standing.h"

#include <algorithm>

namespace hopgraph {

LogStanding& LogStanding::OfProcess() {
  static LogStanding standing;
  return standing;
}

void LogStanding::Note(const Sighting& sighting, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  // Under steady writes a node is never quite at the head, so it is measured against earlier ones.
  const bool at_head = sighting.applied >= sighting.head;
  const bool at_goal = at_head || (joined_ && sighting.applied >= goal_);
  if (at_goal) current_at_ = at_head ? now : goal_seen_at_;
  if (at_goal || !joined_) {
    goal_ = sighting.head;
    goal_seen_at_ = now;
  }
  caught_up_ |= at_goal;
  joined_ = true;
  last_ = sighting;
}

void LogStanding::NoteRole(bool sequencer) {
  const std::lock_guard lock(mutex_);
  sequencer_ = sequencer;
}

LogStanding::Report LogStanding::report(Clock::time_point now) const {
  constexpr std::chrono::seconds kMostLag{5};
  const std::lock_guard lock(mutex_);
  Report report{.joined = joined_,
                .sequencer = sequencer_,
                .lag_bytes = last_.head - std::min(last_.applied, last_.head),
                .retained_bytes = last_.head - std::min(last_.trimmed, last_.head),
                .lag = now - current_at_};
  if (!joined_) {
    report.ready = Unavailable("the node has not joined its cluster yet");
  } else if (!caught_up_ || report.lag > kMostLag) {
    report.ready = Unavailable("the node is catching up with the log, or cannot reach etcd");
  }
  return report;
}

}  // namespace hopgraph
