#include "coordinator/write_turns.h"

namespace hopgraph {
namespace {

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

}  // namespace hopgraph
