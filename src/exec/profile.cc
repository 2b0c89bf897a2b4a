#include "exec/profile.h"

#include <utility>

namespace hopgraph {

StepMetrics& Profile::operator[](uint32_t step) {
  const std::lock_guard lock(mutex_);
  return steps_[step];
}

void Profile::Encode(std::string& out) {
  const std::lock_guard lock(mutex_);
  PutVarint(out, steps_.size());
  for (const auto& [step, metrics] : steps_) {
    PutVarint(out, step);
    PutVarint(out, metrics.rows);
    PutVarint(out, metrics.nanoseconds);
    PutVarint(out, metrics.scans);
    PutVarint(out, metrics.bytes_spilled);
  }
}

void Profile::AddEncoded(ByteReader& in) {
  for (uint64_t count = in.Varint(); count > 0 && in.ok(); --count) {
    StepMetrics& metrics = (*this)[static_cast<uint32_t>(in.Varint())];
    metrics.rows += in.Varint();
    metrics.nanoseconds += in.Varint();
    metrics.scans += in.Varint();
    metrics.bytes_spilled += in.Varint();
  }
}

StepMetrics* TimedScope::Switch(StepMetrics* metrics) {
  thread_local StepMetrics* current = nullptr;
  thread_local std::chrono::steady_clock::time_point since;
  const auto now = std::chrono::steady_clock::now();
  if (current != nullptr) current->nanoseconds += std::chrono::nanoseconds(now - since).count();
  since = now;
  return std::exchange(current, metrics);
}

}  // namespace hopgraph
