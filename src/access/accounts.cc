#include "access/accounts.h"

#include <absl/strings/escaping.h>

#include "access/signer.h"

namespace hopgraph {
namespace {

std::shared_ptr<const Rights> RightsOf(const Policy::Tenant& tenant,
                                       const std::set<std::string>& groups) {
  auto rights = std::make_shared<Rights>();
  if (groups.contains(kGuardians)) rights->Grant(kEveryPredicate, "*", kAllRights);
  for (const std::string& name : groups) {
    const auto group = tenant.groups.find(name);
    if (group == tenant.groups.end()) continue;
    for (const auto& [predicate, rule] : group->second) {
      rights->Grant(rule.predicate, predicate, rule.rights);
    }
  }
  return rights;
}

uint64_t FanOutOf(const Policy::Tenant& tenant, const std::set<std::string>& groups) {
  if (groups.contains(kGuardians)) return 0;
  uint64_t budget = 0;
  for (const auto& [group, own] : tenant.fan_outs) {
    if (groups.contains(group)) budget = TighterFanOut(budget, own);
  }
  return budget;
}

// The hash has a random salt, so this says nothing of the password.
std::string StampOf(const std::string& password_hash) {
  return absl::BytesToHexString(Sha256(password_hash).substr(0, 7));
}

}  // namespace

Accounts::Accounts(const Policy& policy) {
  for (const auto& [space, tenant] : policy.tenants) {
    std::map<std::set<std::string>, std::shared_ptr<const Rights>> by_groups;
    for (const auto& [name, user] : tenant.users) {
      std::shared_ptr<const Rights>& rights = by_groups[user.groups];
      if (!rights) rights = RightsOf(tenant, user.groups);
      accounts_[{space, name}] =
          std::make_shared<const Account>(Account{{space, name, StampOf(user.password_hash)},
                                                  user.password_hash,
                                                  user.groups.contains(kGuardians),
                                                  rights,
                                                  FanOutOf(tenant, user.groups)});
    }
  }
}

std::shared_ptr<const Account> Accounts::Find(Namespace space, const std::string& user) const {
  const auto found = accounts_.find({space, user});
  return found == accounts_.end() ? nullptr : found->second;
}

StatusOr<std::shared_ptr<const Account>> Accounts::Find(const Identity& identity) const {
  std::shared_ptr<const Account> account = Find(identity.space, identity.user);
  if (account && account->identity.stamp == identity.stamp) return account;
  return Unauthenticated("the user has been removed or has a new password; log in again");
}

}  // namespace hopgraph
