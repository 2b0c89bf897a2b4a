// The namespaces, with their users, groups and rules.
//
// They are kept in the catalog, as the type records of a namespace that nobody can enter. So they
// change through the log, every process has them in memory, and each snapshot that a coordinator
// takes brings them up to date at no further cost.
#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <set>
#include <string>

#include "access/rights.h"
#include "cluster/cluster.h"

namespace hopgraph {

inline constexpr Namespace kPolicyNamespace = Namespace{1} << 31;
// Dgraph's names for the first user of a namespace, and for the group that may do anything in it.
inline constexpr char kRootUser[] = "groot";
inline constexpr char kGuardians[] = "guardians";

struct Policy {
  struct User {
    std::string password_hash;
    std::set<std::string> groups;
  };
  struct Rule {
    NodeId predicate = kEveryPredicate;
    RightSet rights = 0;
  };
  using Group = std::map<std::string, Rule>;  // By the name of the predicate.
  struct Tenant {
    std::map<std::string, User> users;
    std::map<std::string, Group> groups{{kGuardians, {}}};
    std::map<std::string, uint64_t> fan_outs;  // The budgets of the groups that are anchored.
  };

  // `records` is a schema of kPolicyNamespace.
  static StatusOr<Policy> Of(const SchemaView& records);

  std::map<Namespace, Tenant> tenants;           // Empty until the store has its first user.
  Namespace last_namespace = kDefaultNamespace;  // No number is used twice.
};

// Runs `edit` on the newest policy and commits what it changed, again if another change came first.
Status EditPolicy(RequestContext& context, Cluster& cluster,
                  absl::FunctionRef<Status(Policy&)> edit);

// As far as this process knows, without a call.
bool HasUsers(Cluster& cluster);

}  // namespace hopgraph
