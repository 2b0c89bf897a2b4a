#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

#include "log/etcd.h"

namespace hopgraph {

// Chooses the sequencer. The holder rewrites one key, and each rewrite gives it a lease, counted
// from before the request. A rival takes the key only once it has itself seen it stand still for
// longer than a lease, so leases never overlap and no two clocks are compared.
//
// InLease is thread-safe; one thread calls the rest.
class Election {
 public:
  Election(Etcd& etcd, std::string address, std::chrono::milliseconds lease)
      : etcd_(etcd), address_(std::move(address)), lease_(lease) {}

  // The address of the last winner, which may be dead. Unavailable if there is none.
  static StatusOr<std::string> FindSequencer(Etcd& etcd);

  // Looks at the key, and takes it if it is time. Returns whether a new term has begun.
  StatusOr<bool> Campaign();
  // Extends the lease. Returns false once the term is over.
  StatusOr<bool> Renew();
  // Ends the lease, and lets a successor start without waiting if etcd hears of it.
  void Resign();

  bool InLease() const;
  // The address that Campaign last found in the key, if any.
  const std::string& holder() const { return holder_; }
  // The value of the key during this node's latest term.
  const std::string& term() const { return term_; }

 private:
  StatusOr<bool> Claim(EtcdTxn::Condition condition);

  Etcd& etcd_;
  const std::string address_;
  const std::chrono::nanoseconds lease_;
  std::string term_;
  std::string holder_;
  int64_t seen_revision_ = -1;
  std::chrono::nanoseconds seen_at_{};
  std::atomic<std::chrono::nanoseconds> lease_end_{};
};

}  // namespace hopgraph
