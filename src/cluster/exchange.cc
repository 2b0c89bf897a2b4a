#include "cluster/exchange.h"

#include <algorithm>

#include "cluster/line.h"

namespace hopgraph {

Exchange::Exchange(RequestContext& context, const Callee& callee, internode::Request& request,
                   Clock::time_point limit, const Exchange* beside)
    : context_(context),
      connection_(*callee.connection),
      deadline_(std::min(limit, context.deadline())),
      line_(connection_.TakeLine(beside != nullptr ? beside->line_.get() : nullptr)) {
  AddressTo(callee, deadline_, request);
  line_->Send(request);
  on_cancel_.emplace(context.stop_token(), [this] { Cancel(); });
}

Exchange::~Exchange() {
  on_cancel_.reset();
  line_->replies().clear();
  connection_.ReturnLine(std::move(line_));
}

bool Exchange::Step(Clock::time_point until) {
  if (line_->Step(late_ ? until : std::min(until, deadline_))) return true;
  if (!late_ && Clock::now() >= deadline_) {
    late_ = true;
    Cancel();
  }
  return false;
}

void Exchange::Cancel() { line_->Cancel(); }

size_t Exchange::replies() const { return line_->replies().size(); }

internode::Reply Exchange::TakeReply() {
  internode::Reply reply = std::move(line_->replies().front());
  line_->replies().pop_front();
  return reply;
}

bool Exchange::ended() const { return line_->ended(); }

bool Exchange::answered() const { return line_->answered(); }

const Status& Exchange::outcome() {
  if (outcome_) return *outcome_;
  if (!answered()) {
    return outcome_.emplace(BrokenCall(context_, late_ ? "it did not answer" : line_->fault()));
  }
  outcome_ = ReadOutcome(context_, line_->replies().back().outcome());
  // The callee was given the limit as its deadline.
  if (absl::IsDeadlineExceeded(*outcome_) && deadline_ < context_.deadline()) {
    outcome_ = Unavailable("it did not finish in time");
  }
  return *outcome_;
}

}  // namespace hopgraph
