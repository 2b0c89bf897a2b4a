#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

#include "base/status.h"

namespace hopgraph {

// How a storage node stands to its cluster's log. Thread-safe.
class LogStanding {
 public:
  using Clock = std::chrono::steady_clock;

  // Places in the log, as the bytes before them.
  struct Sighting {
    uint64_t head = 0;
    uint64_t applied = 0;
    uint64_t trimmed = 0;
  };

  struct Report {
    bool joined = false;
    bool sequencer = false;
    uint64_t lag_bytes = 0;
    uint64_t retained_bytes = 0;
    // The age of the newest head that the node is known to have applied, so it also grows while
    // etcd is away. Before there is one, the time since the start.
    std::chrono::duration<double> lag{};
    // OK if a hop would not have to wait long for the node; otherwise says what is awaited.
    Status ready;
  };

  // That of this process's storage node.
  static LogStanding& OfProcess();

  explicit LogStanding(Clock::time_point start = Clock::now()) : current_at_(start) {}

  void Note(const Sighting& sighting, Clock::time_point now = Clock::now());
  void NoteRole(bool sequencer);
  Report report(Clock::time_point now = Clock::now()) const;

 private:
  mutable std::mutex mutex_;
  Sighting last_;
  bool joined_ = false;
  bool caught_up_ = false;  // At least once.
  bool sequencer_ = false;
  Clock::time_point current_at_;
  // A head that has been seen, and that the node is working towards.
  uint64_t goal_ = 0;
  Clock::time_point goal_seen_at_;
};

}  // namespace hopgraph
