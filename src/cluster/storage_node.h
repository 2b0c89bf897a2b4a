#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "base/clock.h"
#include "cluster/data_folder.h"
#include "cluster/log_tail.h"
#include "cluster/peers.h"
#include "cluster/roles.h"
#include "cluster/steward.h"
#include "log/election.h"
#include "log/etcd_log.h"
#include "log/membership.h"
#include "log/pace.h"
#include "txn/follower_ids.h"
#include "txn/sequencer.h"

namespace hopgraph {

// A storage node's part in its cluster: it follows the log, stands for sequencer, makes its copies,
// and shares in trimming. Thread-safe.
class StorageNode {
 public:
  StorageNode(DataFolder folder, std::unique_ptr<Etcd> etcd, StorageServerOptions options,
              MemoryBudget& budget);
  StorageNode(const StorageNode&) = delete;
  StorageNode& operator=(const StorageNode&) = delete;
  ~StorageNode() { Stop(); }

  // Joins in the background, as the node at `address`.
  void Start(const std::string& address);
  // Finishes the writes under way and hands the sequencer's role over.
  void Stop();

  // OK until a fault that needs an operator.
  Status health() const;
  uint64_t token() const { return folder_.token; }
  // What coordinators know the cluster by; 0 until the node has joined. A recovery changes it,
  // since it may have lost records whose names and placements they have cached.
  uint64_t incarnation() const { return incarnation_; }
  Replica& replica() const { return *folder_.replica; }
  // The dictionary, here or on another node.
  Names& names() const { return *names_; }
  const kv::Database& database() const { return *folder_.database; }
  // Unavailable unless this node is the sequencer and within its lease.
  StatusOr<std::shared_ptr<Sequencer>> sequencer() const;
  StatusOr<std::shared_ptr<Steward>> steward() const;
  // Empty if none has been seen.
  std::string sequencer_address() const;

  // A snapshot that is as new as the sequencer's, without asking it: what this node has applied
  // once it has read the log to its end. Unavailable unless the cluster keeps several replicas.
  StatusOr<SnapshotPoint> SnapshotFromLog(RequestContext& context);
  // For a transaction that begins at such a snapshot.
  TransactionId NewTransactionId(Timestamp at) { return ids_.Take(at); }
  // Whether it needs a newer timestamp to go on giving out ids that can write.
  bool WantsTick();

 private:
  using Clock = std::chrono::steady_clock;

  // Calls `step` until the node stops. Unavailable is waited out, and any other error is fatal.
  void Repeat(Status (StorageNode::*step)());
  void Fail(const Status& status);
  void NoteSurvey(const LogSurvey& survey, EtcdLog& log);

  // The steps of the thread that follows or leads.
  Status Follow();
  Status Join();
  Status CatchUp();
  Status Lead();
  bool ShouldHandOver(Sequencer& sequencer, Clock::duration term) const;
  void SetSequencer(std::shared_ptr<Sequencer> sequencer);

  // The steps of the thread that keeps house.
  Status KeepHouse();
  Status Report(const LogSurvey& survey);
  Status Trim(const LogSurvey& survey);

  // The step of the thread that does a sequencer's chores.
  Status DoChores();
  Status UpdateMembers(Sequencer& sequencer);
  // The step of the thread that decides where pieces go.
  Status Tend();
  // The step of the thread that copies pieces here, and erases those that have left.
  Status MovePieces();

  const DataFolder folder_;
  const std::unique_ptr<Etcd> etcd_;
  const StorageServerOptions options_;
  const std::unique_ptr<Peers> peers_;
  const std::unique_ptr<Names> uncached_names_;
  const std::unique_ptr<Names> remote_names_;
  const std::unique_ptr<Names> names_;
  LogTail tail_{*folder_.database};
  FollowerIds ids_{*folder_.replica};
  std::atomic<bool> outpaced_ = false;  // As LogPace last said.
  std::stop_source stop_;
  std::atomic<uint64_t> incarnation_ = 0;
  ServerRecord self_;
  std::optional<Election> election_;

  // Used only by the thread that follows.
  Clock::time_point campaign_at_;
  int handovers_ = 0;
  // Used only by the thread that keeps house.
  Clock::time_point reported_;
  Clock::time_point trimmed_;
  int64_t trimmed_revision_ = 0;
  Clock::time_point tidied_;
  LogPace pace_;
  // Used only by the thread that does chores.
  HorizonClock horizon_{options_.keep_snapshots};

  mutable std::mutex mutex_;
  std::condition_variable_any hinted_;
  bool head_moved_ = false;
  // The calls of CatchUp that have begun, and the number of the last that succeeded.
  uint64_t catch_ups_ = 0;
  uint64_t caught_up_ = 0;
  std::condition_variable_any catch_up_ended_;
  std::chrono::nanoseconds last_read_at_ = BootClock();  // Of the newest group.
  std::string sequencer_address_;
  std::unique_ptr<EtcdLog> log_;  // Set once, on joining.
  std::shared_ptr<Sequencer> sequencer_;
  std::shared_ptr<Steward> steward_;
  Status health_;

  std::vector<std::jthread> threads_;
};

}  // namespace hopgraph
