#include "server/running_requests.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "monitor/redaction.h"

namespace hopgraph {
namespace {

// Dgraph's clients know an error that they may retry by its last words.
Status ShuttingDown() { return Unavailable("the server is shutting down. Please retry"); }

}  // namespace

RunningRequests::Entry::~Entry() {
  if (id_ == 0) return;
  const std::lock_guard lock(requests_.mutex_);
  requests_.entries_.erase(id_);
  if (!urgent_) --(subscribed_ ? requests_.subscriptions_ : requests_.counted_);
  if (requests_.draining_) requests_.emptied_.notify_all();
}

Status RunningRequests::Entry::Admit(Namespace space, std::string_view user, bool urgent) {
  space_ = space;
  user_ = user;
  start_ = RequestContext::Clock::now();
  const std::lock_guard lock(requests_.mutex_);
  if (requests_.draining_) return ShuttingDown();
  if (!urgent && requests_.counted_ >= requests_.most_) {
    return Unavailable("the server is at its limit of {} running requests. Please retry",
                       requests_.most_);
  }
  urgent_ = urgent;
  if (!urgent) ++requests_.counted_;
  id_ = ++requests_.last_id_;
  requests_.entries_.emplace_hint(requests_.entries_.end(), id_, this);
  return OkStatus();
}

void RunningRequests::Entry::Attach(RequestContext& context) {
  const std::lock_guard lock(requests_.mutex_);
  context_ = &context;
  if (killed_) context.Cancel();
}

Status RunningRequests::Entry::Subscribe() {
  const std::lock_guard lock(requests_.mutex_);
  HG_CHECK(context_ != nullptr && !urgent_ && !subscribed_);
  if (requests_.draining_) return ShuttingDown();
  if (requests_.subscriptions_ >= requests_.most_subscriptions_) {
    return Unavailable("the server is at its limit of {} subscriptions. Please retry",
                       requests_.most_subscriptions_);
  }
  subscribed_ = true;
  --requests_.counted_;
  ++requests_.subscriptions_;
  return OkStatus();
}

void RunningRequests::Entry::Describe(std::string_view text) {
  constexpr size_t kMostBytes = 400;
  std::string kept(text.substr(0, kMostBytes));
  std::unique_lock lock(requests_.mutex_, std::defer_lock);
  if (id_ != 0) lock.lock();  // Until then nobody else sees it.
  text_.swap(kept);
}

std::string RunningRequests::List(std::optional<Namespace> space, const RequestContext& asking) {
  const std::lock_guard lock(mutex_);
  std::string lines;
  for (const auto& [id, entry] : entries_) {
    if (entry->context_ == &asking || (space && entry->space_ != space)) continue;
    std::string text = RedactUrls(std::string(BeforeSecrets(entry->text_)));
    std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
    absl::RemoveExtraAsciiWhitespace(&text);
    const std::chrono::duration<double> age = RequestContext::Clock::now() - entry->start_;
    lines += fmt::format("{}\t{:.3f}\t{}\t{}\t{}\n", id, age.count(), entry->space_,
                         entry->user_.empty() ? "-" : entry->user_, text);
  }
  return lines;
}

Status RunningRequests::Kill(std::optional<Namespace> space, uint64_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || (space && found->second->space_ != space)) {
    return NotFound("no request {} is running on this server", id);
  }
  Entry& entry = *found->second;
  entry.killed_ = true;
  if (entry.context_ != nullptr) entry.context_->Cancel();
  return OkStatus();
}

Status RunningRequests::CheckNotDraining() {
  const std::lock_guard lock(mutex_);
  return draining_ ? ShuttingDown() : OkStatus();
}

void RunningRequests::Drain(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  draining_ = true;
  for (const auto& [id, entry] : entries_) {
    if (entry->subscribed_) entry->context_->Cancel();
  }
  emptied_.wait_for(lock, patience, [this] { return entries_.empty(); });
}

}  // namespace hopgraph
