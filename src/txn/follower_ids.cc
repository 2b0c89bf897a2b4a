#include "txn/follower_ids.h"

#include <algorithm>

namespace hopgraph {
namespace {

constexpr uint64_t kShareSerials = (PublicTimestamp(1) - kSequencerSerials) / kServersWithSerials;
// Requests do not take their ids in the order of their snapshots.
constexpr size_t kTimestampsInUse = 1024;

std::optional<size_t> ShareOf(const Replica& replica) {
  const ServerId self = replica.id();
  size_t share = 0;
  for (const CatalogServer& server : replica.catalog().Servers()) {
    if (server.state == ServerState::kDropped) continue;
    if (server.id == self) return share;
    if (++share == kServersWithSerials) break;
  }
  return std::nullopt;
}

}  // namespace

uint64_t FollowerIds::LeftAt(Timestamp at) {
  if (const std::optional<size_t> share = ShareOf(replica_); share != share_) {
    // Its last owner has seen no timestamp after this one without also seeing that it has lost it.
    share_ = share;
    spent_through_ = replica_.timestamp();
    taken_.clear();
  }
  // A sequencer takes the transactions up to its fence for those of its predecessor.
  if (!share_ || at <= std::max(spent_through_, replica_.fenced_at())) return 0;
  const auto taken = taken_.find(at);
  return kShareSerials - (taken == taken_.end() ? 0 : taken->second);
}

TransactionId FollowerIds::Take(Timestamp at) {
  const std::lock_guard lock(mutex_);
  if (LeftAt(at) == 0) return PublicTimestamp(at);
  const uint64_t serial = kSequencerSerials + *share_ * kShareSerials + taken_[at]++;
  if (taken_.size() > kTimestampsInUse) spent_through_ = taken_.extract(taken_.begin()).key();
  return PublicTimestamp(at) + serial;
}

bool FollowerIds::RunsLow() {
  const std::lock_guard lock(mutex_);
  const uint64_t left = LeftAt(replica_.timestamp());
  return share_ && left < kShareSerials * 3 / 4;
}

}  // namespace hopgraph
