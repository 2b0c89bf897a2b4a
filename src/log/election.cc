#include "log/election.h"

#include "base/clock.h"
#include "base/random_token.h"
#include "log/etcd_keys.h"
#include "log/record.h"

namespace hopgraph {
namespace {

constexpr size_t kNonceBytes = 8;

}  // namespace

StatusOr<std::string> Election::FindSequencer(Etcd& etcd) {
  HG_ASSIGN_OR_RETURN(const EtcdEntry key, GetOrEmpty(etcd, etcd_keys::kSequencer));
  if (key.value.size() <= kNonceBytes) return Unavailable("no storage node has been elected yet");
  return key.value.substr(kNonceBytes);
}

StatusOr<bool> Election::Campaign() {
  const StatusOr<EtcdEntry> key = GetOrEmpty(etcd_, etcd_keys::kSequencer);
  if (!key.ok()) {
    seen_revision_ = -1;  // The holder could not renew either, and gets its chance afterwards.
    return key.status();
  }
  if (key->modified != seen_revision_) {
    seen_revision_ = key->modified;
    seen_at_ = BootClock();
    holder_ = key->value.substr(std::min(kNonceBytes, key->value.size()));
  }
  const auto clock_drift = lease_ / 10;
  if (key->modified != 0 && BootClock() < seen_at_ + lease_ + clock_drift) return false;
  term_.clear();
  PutBigEndian(term_, RandomToken(), kNonceBytes);
  term_ += address_;
  return Claim(EtcdTxn::ModifiedAt(etcd_keys::kSequencer, key->modified));
}

StatusOr<bool> Election::Renew() { return Claim(EtcdTxn::ValueIs(etcd_keys::kSequencer, term_)); }

StatusOr<bool> Election::Claim(EtcdTxn::Condition condition) {
  const std::chrono::nanoseconds start = BootClock();
  HG_ASSIGN_OR_RETURN(
      const EtcdResult result,
      etcd_.Run({{std::move(condition)}, {EtcdTxn::Put(etcd_keys::kSequencer, term_)}}));
  lease_end_ = result.succeeded ? start + lease_ : std::chrono::nanoseconds{};
  return result.succeeded;
}

void Election::Resign() {
  lease_end_ = std::chrono::nanoseconds{};
  etcd_
      .Run({{EtcdTxn::ValueIs(etcd_keys::kSequencer, term_)},
            {EtcdTxn::Erase(etcd_keys::kSequencer)}})
      .IgnoreError();
}

bool Election::InLease() const { return BootClock() < lease_end_.load(); }

}  // namespace hopgraph
