#include "access/access_commands.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "catalog/password.h"
#include "term/iri.h"
#include "term/typed_names.h"

namespace hopgraph {
namespace {

using Action = AccessRequest::Action;

constexpr size_t kMostNameBytes = 128;
constexpr char kEveryPredicateName[] = "*";

Status CheckName(const std::string& name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("._-@+").find(c) != std::string_view::npos;
  };
  if (!name.empty() && name.size() <= kMostNameBytes && std::ranges::all_of(name, allowed)) {
    return OkStatus();
  }
  return InvalidArgument("a user's or group's name has 1 to {} letters, digits and any of ._-@+",
                         kMostNameBytes);
}

// The one name that a predicate has in a rule.
StatusOr<std::string> RuleNameOf(std::string_view name) {
  if (name == kEveryPredicateName || name == "dgraph.all") return kEveryPredicateName;
  const std::string iri = IriOfTypedPredicate(name);
  HG_RETURN_IF_ERROR(CheckIri(iri));
  std::string own = PredicateOfIri(iri);
  if (own.empty() || own == kEveryPredicateName || std::ranges::any_of(own, absl::ascii_iscntrl)) {
    return InvalidArgument("<{}> cannot be given a rule of its own", iri);
  }
  return own;
}

std::string PrintTenant(const Policy::Tenant& tenant) {
  std::string text;
  for (const auto& [name, user] : tenant.users) {
    text += fmt::format("user\t{}\t{}\n", name, fmt::join(user.groups, ","));
  }
  for (const auto& [name, group] : tenant.groups) {
    text += fmt::format("group\t{}\n", name);
    if (tenant.fan_outs.contains(name)) {
      text += fmt::format("anchored\t{}\t{}\n", name, tenant.fan_outs.at(name));
    }
    for (const auto& [predicate, rule] : group) {
      text += fmt::format("rule\t{}\t{}\t{}\n", name, PrintRights(rule.rights), predicate);
    }
  }
  return text;
}

class CommandRunner {
 public:
  CommandRunner(RequestContext& context, Cluster& cluster, const Identity* caller,
                const AccessRequest& request)
      : context_(context),
        cluster_(cluster),
        caller_(caller),
        request_(request),
        space_(static_cast<Namespace>(
            std::min<uint64_t>(request.space.value_or(context.space()), kPolicyNamespace))),
        target_(context.budget(), context.deadline(), space_) {}

  StatusOr<AccessReply> Run() {
    HG_RETURN_IF_ERROR(EditPolicy(context_, cluster_, [this](Policy& policy) {
      reply_ = {};
      HG_RETURN_IF_ERROR(Authorize(policy));
      return Apply(policy);
    }));
    if (request_.action != Action::kRemoveNamespace) return reply_;
    // By now nobody can enter it. Repeating the command finishes what a failure leaves.
    if (space_ > last_namespace_) return reply_;
    const WriteSet everything{
        .clear_default_graph = true, .clear_named_graphs = true, .clear_registry = true};
    HG_RETURN_IF_ERROR(
        WithContext(cluster_.Alter(target_, {.drop_all = true}, everything, {}, 0).status(),
                    "the namespace is closed, but its data is not yet deleted"));
    return reply_;
  }

 private:
  Status Authorize(const Policy& policy) {
    if (caller_ == nullptr) return OkStatus();
    HG_ASSIGN_OR_RETURN(account_, Accounts(policy).Find(*caller_));
    if (account_->is_operator()) return OkStatus();
    const bool on_namespaces =
        request_.action >= Action::kListNamespaces && request_.action <= Action::kRemoveNamespace;
    if (on_namespaces || space_ != caller_->space) {
      return PermissionDenied("only a guardian of namespace 0 may manage namespaces");
    }
    // A stolen token must not be enough to take the account for good.
    const bool own_password = request_.action == Action::kSetPassword &&
                              request_.user == caller_->user && caller_->gave_password;
    if (account_->guardian || own_password) return OkStatus();
    return PermissionDenied("only a guardian may manage users and rights");
  }

  Status Apply(Policy& policy) {
    if (request_.action == Action::kListNamespaces) {
      for (const auto& [space, tenant] : policy.tenants) ReportNamespace(space);
      return OkStatus();
    }
    if (request_.action == Action::kAddNamespace) return AddNamespace(policy);
    if (request_.action == Action::kRemoveNamespace) {
      if (space_ == kDefaultNamespace) return InvalidArgument("namespace 0 cannot be removed");
      last_namespace_ = policy.last_namespace;
      policy.tenants.erase(space_);
      return OkStatus();
    }
    if (space_ != kDefaultNamespace && !policy.tenants.contains(space_)) {
      return NotFound("there is no namespace {}", request_.space.value_or(space_));
    }
    if (request_.action == Action::kList) {
      if (policy.tenants.contains(space_)) reply_.text = PrintTenant(policy.tenants[space_]);
      return OkStatus();
    }
    Policy::Tenant& tenant = policy.tenants[space_];
    HG_RETURN_IF_ERROR(Edit(tenant));
    const auto guards = [](const auto& user) { return user.second.groups.contains(kGuardians); };
    if (std::ranges::any_of(tenant.users, guards)) return OkStatus();
    return InvalidArgument("a namespace must have a user in the group {}", kGuardians);
  }

  void ReportNamespace(Namespace space) {
    reply_.spaces.push_back(space);
    reply_.text += fmt::format("{}\n", space);
  }

  Status AddNamespace(Policy& policy) {
    if (policy.tenants.empty()) return InvalidArgument("namespace 0 needs its first user first");
    if (policy.last_namespace + 1 == kPolicyNamespace) {
      return ResourceExhausted("the numbers for namespaces are used up");
    }
    Policy::User& root = policy.tenants[++policy.last_namespace].users[kRootUser];
    root.groups = {kGuardians};
    ReportNamespace(policy.last_namespace);
    if (request_.password || !account_) return SetPassword(root);
    // Dgraph's call brings no password, and there is no default one to guess.
    root.password_hash = account_->password_hash;
    return OkStatus();
  }

  Status Edit(Policy::Tenant& tenant) {
    if (request_.action == Action::kAddGroup) {
      for (const std::string& name : request_.groups) {
        HG_RETURN_IF_ERROR(CheckName(name));
        if (!tenant.groups.try_emplace(name).second) {
          return AlreadyExists("the group {} exists already", name);
        }
      }
      return OkStatus();
    }
    for (const std::string& name : request_.groups) {
      HG_RETURN_IF_ERROR(CheckName(name));
      if (!tenant.groups.contains(name)) return NotFound("there is no group {}", name);
    }
    if (request_.action == Action::kGrant || request_.action == Action::kRevoke) {
      for (const std::string& name : request_.groups) {
        if (name == kGuardians) return InvalidArgument("{} always have every right", kGuardians);
        HG_RETURN_IF_ERROR(EditRules(tenant.groups[name]));
      }
      return OkStatus();
    }
    if (request_.action == Action::kAnchor || request_.action == Action::kUnanchor) {
      return EditAnchoring(tenant);
    }
    if (request_.action != Action::kRemoveGroup) return EditUser(tenant);
    for (const std::string& name : request_.groups) {
      tenant.groups.erase(name);
      tenant.fan_outs.erase(name);
      for (auto& [user_name, user] : tenant.users) user.groups.erase(name);
    }
    return OkStatus();
  }

  Status EditAnchoring(Policy::Tenant& tenant) const {
    if (request_.fan_out > kMostFanOut)
      return InvalidArgument("a fan-out budget is at most {}", kMostFanOut);
    for (const std::string& name : request_.groups) {
      if (name == kGuardians) return InvalidArgument("{} cannot be anchored", kGuardians);
      if (request_.action == Action::kUnanchor) {
        tenant.fan_outs.erase(name);
      } else {
        tenant.fan_outs[name] = request_.fan_out != 0 ? request_.fan_out : kDefaultFanOut;
      }
    }
    return OkStatus();
  }

  Status EditUser(Policy::Tenant& tenant) {
    const std::string& name = request_.user;
    const Action action = request_.action;
    HG_RETURN_IF_ERROR(CheckName(name));
    if (tenant.users.contains(name) == (action == Action::kAddUser)) {
      return action == Action::kAddUser ? AlreadyExists("the user {} exists already", name)
                                        : NotFound("there is no user {}", name);
    }
    if (action == Action::kRemoveUser) {
      tenant.users.erase(name);
      return OkStatus();
    }
    Policy::User& user = tenant.users[name];
    if (action == Action::kSetPassword) return SetPassword(user);
    for (const std::string& group : request_.groups) {
      if (action == Action::kLeave) {
        user.groups.erase(group);
      } else {
        user.groups.insert(group);
      }
    }
    return action == Action::kAddUser ? SetPassword(user) : OkStatus();
  }

  // Hashes only once, or a slow hash would lose every race with other edits.
  Status SetPassword(Policy::User& user) {
    if (hash_.empty()) {
      HG_ASSIGN_OR_RETURN(hash_, HashPassword(request_.password.value_or("")));
    }
    user.password_hash = hash_;
    return OkStatus();
  }

  Status EditRules(Policy::Group& group) {
    HG_ASSIGN_OR_RETURN(const RightSet rights, ParseRights(request_.rights));
    std::vector<std::string> names;
    for (const std::string& given : request_.predicates) {
      HG_ASSIGN_OR_RETURN(names.emplace_back(), RuleNameOf(given));
    }
    return request_.action == Action::kGrant ? Grant(names, rights, group)
                                             : Revoke(names, rights, group);
  }

  // A name keeps its id for good, so a rule can hold the id before the predicate has statements.
  Status Grant(const std::vector<std::string>& names, RightSet rights, Policy::Group& group) {
    Column iris;
    for (const std::string& name : names) {
      if (name == kEveryPredicateName) continue;
      iris.Append(iris.arena().Make(Kind::kName, IriOfPredicate(name)));
    }
    HG_ASSIGN_OR_RETURN(const Column ids, cluster_.Bind(target_, iris));
    for (size_t next = 0; const std::string& name : names) {
      Policy::Rule& rule = group[name];
      if (name != kEveryPredicateName) rule.predicate = ids[next++].payload;
      rule.rights |= rights | kReadRight;
    }
    return OkStatus();
  }

  // Fails rather than let a mistyped name, or a rule for every predicate, leave the right in force.
  static Status Revoke(const std::vector<std::string>& names, RightSet rights,
                       Policy::Group& group) {
    if ((rights & kReadRight) != 0) rights = kAllRights;
    for (const std::string& name : names) {
      const auto rule = group.find(name);
      if (rule == group.end()) return NotFound("the group has no rule for {}", name);
      if ((rule->second.rights &= ~rights) == 0) group.erase(rule);
    }
    const auto every = group.find(kEveryPredicateName);
    if (every == group.end() || (every->second.rights & rights) == 0) return OkStatus();
    return InvalidArgument("the group's rule for * would still give {}",
                           PrintRights(every->second.rights & rights));
  }

  RequestContext& context_;
  Cluster& cluster_;
  const Identity* const caller_;
  const AccessRequest& request_;
  const Namespace space_;
  RequestContext target_;  // In `space_`.
  std::shared_ptr<const Account> account_;
  std::string hash_;
  Namespace last_namespace_ = kDefaultNamespace;
  AccessReply reply_;
};

}  // namespace

StatusOr<AccessReply> RunAccessCommand(RequestContext& context, Cluster& cluster,
                                       const Identity* caller, const AccessRequest& request) {
  return CommandRunner(context, cluster, caller, request).Run();
}

}  // namespace hopgraph
