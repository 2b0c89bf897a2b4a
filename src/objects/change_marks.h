// When each object and list of a namespace last changed, as far as the log has been followed.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <span>

#include "cluster/archive.h"

namespace hopgraph::objects {

// A commit leaves its timestamp in a slot for each object and list that it writes. Slots are chosen
// by hash, so sharing one costs misses and nothing else. No entry is ever looked for or removed,
// and so none can slip in behind a commit. Thread-safe.
class ChangeMarks {
 public:
  using Clock = RequestContext::Clock;
  using Slot = std::atomic<Timestamp>;

  // Namespaces may share `slots`, whose number is a power of two.
  ChangeMarks(Namespace space, std::span<Slot> slots) : space_(space), slots_(slots) {}

  // Follows the log through the snapshot `at`, which was asked for at `asked`. `cluster` must show
  // every predicate. False if that takes too long, and then the marks say nothing of `at`.
  bool CatchUp(RequestContext& context, Cluster& cluster, Timestamp at, Clock::time_point asked);
  // A snapshot that has been caught up with, and has all that was acknowledged before `since`.
  std::optional<Timestamp> SnapshotSince(Clock::time_point since) const;

  // False only if no commit that has been followed wrote to the list after `at`; or, for the
  // predicate 0, to the object.
  bool MayHaveChanged(NodeId predicate, NodeId subject, Timestamp at) const {
    return flushed_ > at || SlotOf(predicate, subject) > at;
  }

 private:
  Slot& SlotOf(NodeId predicate, NodeId subject) const {
    const uint64_t hash = MixBits(MixBits(predicate ^ uint64_t{space_} << 40) + subject);
    return slots_[hash & (slots_.size() - 1)];
  }
  bool Follow(RequestContext& context, Cluster& cluster, Timestamp at);
  Status ReadLog(RequestContext& context, Cluster& cluster, Timestamp at);
  void Mark(const LoggedCommit& commit);
  void Flush(Timestamp at);

  const Namespace space_;
  const std::span<Slot> slots_;
  std::atomic<Timestamp> flushed_ = 0;  // Anything may have changed then.
  std::atomic<Timestamp> followed_ = 0;
  // The first is raised before the second.
  std::atomic<Timestamp> newest_snapshot_ = 0;
  std::atomic<Clock::time_point> newest_asked_ = Clock::time_point::min();

  std::mutex following_;  // Guards the rest.
  std::optional<ChangeCursor> cursor_;
  std::optional<Clock::time_point> failed_;  // When the last try did, if it did.
};

}  // namespace hopgraph::objects
