#include "coordinator/write_turns.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <random>
#include <thread>

#include "monitor/counters.h"
#include "monitor/request_trace.h"
#include "planner/anchoring.h"

namespace hopgraph {
namespace {

// An update that keeps losing, as to another coordinator, gives up its turn after this many tries.
constexpr int kAttemptsPerTurn = 4;

// A random pause, whose range doubles with each lost attempt, parts racing coordinators.
void BackOff(int lost_attempts) {
  constexpr int kFirstMicroseconds = 100;
  constexpr int kMostDoublings = 8;
  thread_local std::minstd_rand random(std::random_device{}());
  const int longest = kFirstMicroseconds << std::min(lost_attempts, kMostDoublings);
  std::this_thread::sleep_for(
      std::chrono::microseconds(std::uniform_int_distribution(0, longest)(random)));
}

template <class Predicate>
Status WaitUntil(RequestContext& context, std::mutex& mutex, std::condition_variable_any& changed,
                 Predicate ready) {
  std::unique_lock lock(mutex);
  while (!changed.wait_until(lock, context.stop_token(), context.deadline(), ready)) {
    HG_RETURN_IF_ERROR(WithContext(context.Check(), "waiting for conflicting updates"));
  }
  return OkStatus();
}

}  // namespace

WriteTurns::Turn::Turn(WriteTurns& turns) : turns_(turns) {
  const std::lock_guard lock(turns_.mutex_);
  place_ = turns_.queue_.insert(turns_.queue_.end(), this);
}

WriteTurns::Turn::~Turn() {
  const std::lock_guard lock(turns_.mutex_);
  const bool was_front = place_ == turns_.queue_.begin();
  turns_.queue_.erase(place_);
  if (!was_front) return;
  if (turns_.holding_back_.exchange(false)) turns_.released_.notify_all();
  if (!turns_.queue_.empty()) turns_.queue_.front()->at_front_.notify_one();
}

Status WriteTurns::Turn::Await(RequestContext& context) {
  return WaitUntil(context, turns_.mutex_, at_front_,
                   [&] { return place_ == turns_.queue_.begin(); });
}

Status WriteTurns::Admit(RequestContext& context) {
  if (!holding_back_) return OkStatus();
  return WaitUntil(context, mutex_, released_, [&] { return !holding_back_; });
}

Status WriteTurns::RetryConflicts(RequestContext& context, absl::FunctionRef<Status()> attempt) {
  RequestTrace::NoteUpdate(context);
  HG_RETURN_IF_ERROR(Admit(context));
  std::optional<Turn> turn;
  for (int lost = 0;; ++lost) {
    if (lost % kAttemptsPerTurn == 1) {
      HG_RETURN_IF_ERROR(turn.emplace(*this).Await(context));
    } else if (lost > 0) {
      turn->HoldBackOthers();
    }
    if (lost > 2) BackOff(lost);

    if (Status outcome = attempt(); !absl::IsAborted(outcome)) return outcome;
    HG_RETURN_IF_ERROR(
        WithContext(context.Check(), "the update kept conflicting with others and wrote nothing"));
    counters::conflict_retries.Increment();
    Anchoring::Renew(context);
  }
}

}  // namespace hopgraph
