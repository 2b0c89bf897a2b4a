// Finds the sequencer and carries calls to it. For this folder's .cc files only.
#pragma once

#include <chrono>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "cluster/exchange.h"
#include "cluster/rpc.h"
#include "log/etcd.h"

namespace hopgraph {

// Thread-safe.
class SequencerRoute {
 public:
  // For calls that wait for nothing, so that a sequencer that has frozen does not hold them.
  static constexpr std::chrono::seconds kQuickCallTimeout{2};

  struct Policy {
    bool commits = false;  // Such a call is never repeated once it may have arrived.
    bool quick = false;
    bool wait = true;       // For a sequencer, while there is none.
    bool any_node = false;  // For a snapshot. With several replicas, a follower may answer.
  };

  // Both must outlive the route.
  SequencerRoute(Etcd& etcd, const Catalog& catalog) : etcd_(etcd), catalog_(catalog) {}

  StatusOr<internode::Reply> Call(RequestContext& context, const Policy& policy,
                                  internode::Request& call);

 private:
  using Clock = RequestContext::Clock;

  // A call to the sequencer that is under way.
  struct OpenCall {
    std::string address;
    Exchange* exchange;
    Clock::time_point started;
  };

  // Asks the sequencer first, unless it has been slow or silent, and then some followers.
  StatusOr<internode::Reply> SnapshotFromAny(RequestContext& context, internode::Request& call);
  StatusOr<internode::Reply> Attempt(RequestContext& context, const Policy& policy,
                                     internode::Request& call);
  StatusOr<std::string> FindSequencer(RequestContext& context);
  void SetAddress(std::string address);
  // Ends the calls to a sequencer that has frozen or is cut off, once it has a successor.
  void WatchCalls(const std::stop_token& stop);

  Etcd& etcd_;
  const Catalog& catalog_;
  Connections connections_;
  std::mutex mutex_;           // Guards the next three.
  std::string address_;        // Empty when etcd has to be asked.
  std::string last_address_;   // The last that was heard of, from etcd or a node.
  std::list<OpenCall> calls_;  // Oldest first.
  std::jthread watcher_{[this](const std::stop_token& stop) { WatchCalls(stop); }};
};

}  // namespace hopgraph
