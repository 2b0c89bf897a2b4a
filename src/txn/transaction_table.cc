#include "txn/transaction_table.h"

#include <algorithm>

#include "txn/follower_ids.h"
#include "txn/write_check.h"

namespace hopgraph {
namespace {

// The outcomes that are no timestamps.
constexpr uint64_t kAbortedOutcome = 0;
constexpr uint64_t kUnknownOutcome = ~uint64_t{0};

constexpr size_t kOutcomeBytes = 24;
// What a step costs beyond its arrays and text.
constexpr size_t kStepBytes = 512;
constexpr size_t kTabletStepBytes = 2048;

Status OutcomeLost(TransactionId id) {
  return UnknownOutcome("it is no longer known whether transaction {} committed", id);
}

Status TransactionGone(TransactionId id) {
  return Aborted("transaction {} has expired, or began before the sequencer changed or restarted",
                 id);
}

}  // namespace

void TransactionTable::Pending::NoteEpoch(const WriteSet& writes, uint64_t schema_epoch) {
  for (const auto& [predicate, tablet] : writes.tablets) {
    uint64_t& oldest = schema_epochs.try_emplace(predicate, schema_epoch).first->second;
    oldest = std::min(oldest, schema_epoch);
  }
}

TransactionTable::TransactionTable(const Replica& replica)
    : replica_(replica),
      start_(replica.progress().timestamp),
      most_outcomes_(
          std::clamp<size_t>(replica.budget().limit() / 64 / kOutcomeBytes, 1 << 14, 1 << 21)),
      most_pending_bytes_(replica.budget().limit() / 4),
      outcome_memory_(replica.budget()),
      forgotten_through_(PublicTimestamp(start_ + 1) - 1) {}

std::optional<TransactionId> TransactionTable::NewId() {
  const std::lock_guard lock(mutex_);
  const Timestamp now = replica_.timestamp();
  const TransactionId id = std::max(last_id_, PublicTimestamp(now)) + 1;
  if (now == start_ || IsFollowersId(id)) return std::nullopt;
  return last_id_ = id;
}

Status TransactionTable::CheckIssuedLocked(TransactionId id) const {
  const Timestamp now = replica_.timestamp();
  const bool issued =
      id <= last_id_ || id <= forgotten_through_ || id <= PublicTimestamp(now) ||
      (SnapshotOf(id) == now && IsFollowersId(id) && replica_.catalog().replicas() > 1);
  if (id != 0 && issued) return OkStatus();
  return InvalidArgument("no transaction has begun with the timestamp {}", id);
}

StatusOr<TransactionTable::Open*> TransactionTable::FindLocked(Namespace space, TransactionId id) {
  HG_RETURN_IF_ERROR(CheckIssuedLocked(id));
  const auto found = open_.find(id);
  if (found == open_.end()) {
    if (outcomes_.contains(id)) return Aborted("transaction {} has already ended", id);
    if (id <= forgotten_through_) return TransactionGone(id);
    return nullptr;
  }
  Open& open = found->second;
  if (open.space != space) return InvalidArgument("transaction {} is of another namespace", id);
  if (open.committing) return Aborted("transaction {} has already ended", id);
  open.touched = RequestContext::Clock::now();
  return &open;
}

StatusOr<std::shared_ptr<const PendingWrites>> TransactionTable::Writes(Namespace space,
                                                                        TransactionId id) {
  std::unique_lock lock(mutex_);
  HG_ASSIGN_OR_RETURN(const Open* open, FindLocked(space, id));
  if (open == nullptr) return std::shared_ptr<const PendingWrites>();
  const auto read = open->pending.read;
  const auto steps = open->pending.steps;
  if (steps.empty()) return read;
  lock.unlock();
  std::vector<WriteSet> copies;
  copies.reserve(steps.size());
  for (const auto& step : steps) copies.push_back(*step);
  auto writes = PendingWrites::After(read.get(), WriteSet::Sequence(std::move(copies)));

  lock.lock();
  if (const auto found = open_.find(id); found != open_.end() && !found->second.committing) {
    Pending& now = found->second.pending;
    if (now.read == read) {
      now.read = writes;
      now.steps.erase(now.steps.begin(), now.steps.begin() + std::ssize(steps));
    }
  }
  return writes;
}

Status TransactionTable::Add(Namespace space, TransactionId id, WriteSet writes, size_t bytes,
                             uint64_t schema_epoch) {
  bytes += writes.bytes() + kStepBytes + writes.tablets.size() * kTabletStepBytes;
  const std::lock_guard lock(mutex_);
  HG_ASSIGN_OR_RETURN(Open * open, FindLocked(space, id));
  if (writes.empty()) return OkStatus();
  if (open == nullptr) open = &open_.try_emplace(id, space, replica_.budget()).first->second;
  Status room = CheckWriteSize(open->memory.bytes() + bytes);
  if (room.ok() && pending_bytes_ + bytes > most_pending_bytes_) {
    room = ResourceExhausted(
        "the writes of open transactions may take {} bytes, a quarter of the sequencer's memory; "
        "commit in smaller transactions",
        most_pending_bytes_);
  }
  if (room.ok()) room = open->memory.Grow(bytes);
  if (!room.ok()) {
    EndLocked(id, kAbortedOutcome);
    return room;
  }
  pending_bytes_ += bytes;
  open->touched = RequestContext::Clock::now();
  open->pending.NoteEpoch(writes, schema_epoch);
  open->pending.steps.push_back(std::make_shared<const WriteSet>(std::move(writes)));
  return OkStatus();
}

StatusOr<TransactionTable::Claim> TransactionTable::BeginCommit(const RequestContext& context,
                                                                TransactionId id) {
  std::unique_lock lock(mutex_);
  const auto settled = [&] {
    const auto found = open_.find(id);
    return found == open_.end() || !found->second.committing;
  };
  if (!settled() &&
      !commit_ended_.wait_until(lock, context.stop_token(), context.deadline(), settled)) {
    return UnknownOutcome("another commit of transaction {} is still under way", id);
  }
  if (const auto ended = outcomes_.find(id); ended != outcomes_.end()) {
    if (ended->second == kAbortedOutcome) return Aborted("transaction {} was aborted", id);
    if (ended->second == kUnknownOutcome) return OutcomeLost(id);
    return Claim{ended->second};
  }
  if (id != 0 && id <= forgotten_through_ && !open_.contains(id)) {
    lock.unlock();
    const StatusOr<Timestamp> logged = replica_.CommitOf(id);
    if (!logged.ok()) return OutcomeLost(id);
    if (*logged == 0) return TransactionGone(id);
    return Claim{PublicTimestamp(*logged)};
  }
  HG_ASSIGN_OR_RETURN(Open * open, FindLocked(context.space(), id));
  if (open == nullptr) {
    open = &open_.try_emplace(id, context.space(), replica_.budget()).first->second;
  }
  open->committing = true;
  return Claim{.pending = std::exchange(open->pending, {})};
}

void TransactionTable::EndCommit(TransactionId id, const StatusOr<uint64_t>& outcome) {
  const std::lock_guard lock(mutex_);
  const bool unknown = absl::IsUnknown(outcome.status());
  EndLocked(id, outcome.value_or(unknown ? kUnknownOutcome : kAbortedOutcome));
  commit_ended_.notify_all();
}

Status TransactionTable::Abort(const RequestContext& context, TransactionId id) {
  const StatusOr<Claim> claim = BeginCommit(context, id);
  if (!claim.ok()) return absl::IsAborted(claim.status()) ? OkStatus() : claim.status();
  if (claim->committed) return FailedPrecondition("transaction {} has already committed", id);
  EndCommit(id, kAbortedOutcome);
  return OkStatus();
}

void TransactionTable::Expire(std::chrono::milliseconds idle) {
  const auto now = RequestContext::Clock::now();
  const std::lock_guard lock(mutex_);
  std::vector<TransactionId> expired;
  for (const auto& [id, open] : open_) {
    if (!open.committing && open.touched + idle <= now) expired.push_back(id);
  }
  for (const TransactionId id : expired) EndLocked(id, kAbortedOutcome);
}

void TransactionTable::EndLocked(TransactionId id, uint64_t outcome) {
  pending_bytes_ -= open_.at(id).memory.bytes();
  open_.erase(id);
  outcomes_.emplace_hint(outcomes_.end(), id, outcome);
  if (outcomes_.size() > most_outcomes_) {
    forgotten_through_ = std::max(forgotten_through_, outcomes_.begin()->first);
    outcomes_.erase(outcomes_.begin());
  } else if (outcomes_.size() % 1024 == 0) {
    outcome_memory_.ForceResize(outcomes_.size() * kOutcomeBytes);
  }
}

}  // namespace hopgraph
