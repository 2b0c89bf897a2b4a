// The part of the sequencer's node that decides where pieces go.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include "cluster/layout.h"
#include "cluster/peers.h"
#include "cluster/roles.h"
#include "log/membership.h"

namespace hopgraph {

// Serves for one term. Every decision is in the catalog, so a successor goes on where it stopped.
// Thread-safe.
class Steward {
 public:
  // `replica` and `peers` must outlive the steward.
  Steward(std::shared_ptr<Sequencer> sequencer, const Replica& replica, Peers& peers,
          const PlacementOptions& options);

  // Asks the nodes how they are, and makes the repairs, splits and moves that are due. Nodes that
  // are down are dropped early if `log_is_filling`. Returns whether pieces are being copied.
  StatusOr<bool> Tend(bool log_is_filling);
  // Does what can be done for the order now, and returns whether it is carried out.
  StatusOr<bool> Advance(Namespace space, const Order& order);
  void AddUsage(const Usage& usage);
  // Learns which nodes still report to etcd.
  void NoteMembers(std::span<const LogMember> members);

 private:
  using Clock = std::chrono::steady_clock;
  struct Watched {
    Clock::time_point last_up = Clock::now();
    Timestamp applied = 0;
    Timestamp due = 0;  // What the sequencer had applied when the node was last asked.
  };
  struct Heard {
    int64_t revision = 0;
    Clock::time_point at = Clock::now();
  };
  struct Measured {
    NodeId last;
    PieceSize size;
  };

  // These need `mutex_`.
  Layout Survey(bool measure);
  Layout::Node Judge(const ServerStatus& status, std::span<const NodeReport> all);
  void Describe(std::span<const NodeReport> reports, Layout& layout);
  bool BalanceIsDue(const Layout& layout);
  Status DropEmptyNodes(const Layout& layout);
  StatusOr<bool> Rebalance(Layout& layout);
  Usage RecentUsage();
  // Since the node was last seen to report to etcd.
  Clock::duration SilenceOf(ServerId server);

  const std::shared_ptr<Sequencer> sequencer_;
  const Replica& replica_;
  Peers& peers_;
  const PlacementOptions options_;

  std::mutex mutex_;  // Held from a survey until its edits are made.
  bool log_is_filling_ = false;
  std::map<ServerId, Watched> watched_;
  std::map<std::pair<TabletId, NodeId>, Measured> sizes_;  // By first subject.
  Clock::time_point measure_at_;
  Clock::time_point balance_at_;

  std::mutex heard_mutex_;
  std::map<uint64_t, Heard> heard_;  // By token.

  std::mutex usage_mutex_;
  Usage usage_;
  Clock::time_point usage_halved_ = Clock::now();
};

}  // namespace hopgraph
