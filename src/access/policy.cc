#include "access/policy.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "base/child_context.h"

namespace hopgraph {
namespace {

// Name                          Fields
// namespaces                    the last number given out
// user/SPACE/NAME               the password's hash, then the groups
// group/SPACE/NAME              the fan-out budget, if it is anchored
// rule/SPACE/GROUP/PREDICATE    the predicate's id, the rights
using Records = std::map<std::string, std::vector<std::string>>;

Records RecordsOf(const Policy& policy) {
  Records records;
  if (policy.tenants.empty()) return records;
  records["namespaces"] = {std::to_string(policy.last_namespace)};
  for (const auto& [space, tenant] : policy.tenants) {
    for (const auto& [name, user] : tenant.users) {
      std::vector<std::string>& fields = records[fmt::format("user/{}/{}", space, name)];
      fields.push_back(user.password_hash);
      fields.insert(fields.end(), user.groups.begin(), user.groups.end());
    }
    for (const auto& [name, group] : tenant.groups) {
      std::vector<std::string>& fields = records[fmt::format("group/{}/{}", space, name)];
      if (tenant.fan_outs.contains(name)) fields = {std::to_string(tenant.fan_outs.at(name))};
      for (const auto& [predicate, rule] : group) {
        records[fmt::format("rule/{}/{}/{}", space, name, predicate)] = {
            std::to_string(rule.predicate), PrintRights(rule.rights)};
      }
    }
  }
  return records;
}

bool AddRecord(const TypeSchema& record, Policy& policy) {
  const std::vector<std::string> name = absl::StrSplit(record.name, absl::MaxSplits('/', 3));
  const std::vector<std::string>& fields = record.fields;
  if (name[0] == "namespaces") {
    return fields.size() == 1 && absl::SimpleAtoi(fields[0], &policy.last_namespace);
  }
  Namespace space = 0;
  if (name.size() < 3 || !absl::SimpleAtoi(name[1], &space)) return false;
  Policy::Tenant& tenant = policy.tenants[space];
  if (name[0] == "user" && !fields.empty()) {
    tenant.users[name[2]] = {fields[0], {fields.begin() + 1, fields.end()}};
    return true;
  }
  Policy::Group& group = tenant.groups[name[2]];
  if (name[0] == "group") {
    return fields.empty() || absl::SimpleAtoi(fields[0], &tenant.fan_outs[name[2]]);
  }
  if (name[0] != "rule" || name.size() != 4 || fields.size() != 2) return false;
  Policy::Rule& rule = group[name[3]];
  rule.rights = ParseRights(fields[1]).value_or(0);
  return rule.rights != 0 && absl::SimpleAtoi(fields[0], &rule.predicate);
}

Status TryEdit(RequestContext& context, Cluster& cluster, absl::FunctionRef<Status(Policy&)> edit) {
  HG_ASSIGN_OR_RETURN(const auto snapshot, cluster.TakeSnapshot(context));
  HG_ASSIGN_OR_RETURN(Policy policy, Policy::Of(snapshot->schema()));
  Records before = RecordsOf(policy);
  HG_RETURN_IF_ERROR(edit(policy));
  SchemaChange change;
  for (const auto& [name, fields] : RecordsOf(policy)) {
    const auto old = before.extract(name);
    if (!old || old.mapped() != fields) change.types.push_back({name, fields});
  }
  for (const auto& [name, fields] : before) change.dropped_types.push_back(name);
  if (change.types.empty() && change.dropped_types.empty()) return OkStatus();
  // Having read everything in the namespace, this conflicts with any other edit.
  const ReadSet reads{.schema_epoch = snapshot->schema().epoch(), .everything = true};
  return cluster.Alter(context, change, {}, reads, snapshot->timestamp()).status();
}

}  // namespace

StatusOr<Policy> Policy::Of(const SchemaView& records) {
  Policy policy;
  for (const TypeSchema* record : records.Types()) {
    if (AddRecord(*record, policy)) continue;
    return DataLoss("the access record '{}' is malformed", record->name);
  }
  return policy;
}

Status EditPolicy(RequestContext& context, Cluster& cluster,
                  absl::FunctionRef<Status(Policy&)> edit) {
  ChildContext own(context, kPolicyNamespace);
  while (true) {
    if (Status outcome = TryEdit(own, cluster, edit); !absl::IsAborted(outcome)) return outcome;
    HG_RETURN_IF_ERROR(own.Check());
  }
}

bool HasUsers(Cluster& cluster) { return cluster.KnownSchema(kPolicyNamespace)->epoch() != 0; }

}  // namespace hopgraph
