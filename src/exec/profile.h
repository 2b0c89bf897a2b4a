#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "base/bytes.h"

namespace hopgraph {

struct StepMetrics {
  std::atomic<uint64_t> rows = 0;         // Pushed on, with a weighted row counted once.
  std::atomic<uint64_t> nanoseconds = 0;  // In the step itself, over all threads.
  std::atomic<uint64_t> scans = 0;        // Of a search whose index could not answer.
  std::atomic<uint64_t> bytes_spilled = 0;
  // Of a hop.
  std::atomic<uint64_t> calls = 0;
  std::atomic<uint64_t> bytes_sent = 0;
  std::atomic<uint64_t> bytes_received = 0;
};

// What the steps of one query measured. Thread-safe.
class Profile {
 public:
  StepMetrics& operator[](uint32_t step);

  // How a storage node reports to the coordinator.
  void Encode(std::string& out);
  void AddEncoded(ByteReader& in);

 private:
  std::mutex mutex_;
  std::map<uint32_t, StepMetrics> steps_;
};

// While it lives, this thread's time goes to `metrics`, or to nothing if that is null, instead of
// to the enclosing scope.
class TimedScope {
 public:
  explicit TimedScope(StepMetrics* metrics) : outer_(Switch(metrics)) {}
  TimedScope(const TimedScope&) = delete;
  TimedScope& operator=(const TimedScope&) = delete;
  ~TimedScope() { Switch(outer_); }

 private:
  static StepMetrics* Switch(StepMetrics* metrics);

  StepMetrics* const outer_;
};

}  // namespace hopgraph
