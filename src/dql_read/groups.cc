#include "dql_read/groups.h"

#include <algorithm>

#include "dql_read/arithmetic.h"
#include "dql_read/level.h"
#include "dql_read/patterns.h"

namespace hopgraph::dql {
namespace {

// A plan with a row for each member and each combination of its keys.
struct KeyedMembers {
  PlanBuilder plan;
  Var node = 0;
  std::vector<Var> keys;  // The number of the list comes first.
};

StatusOr<KeyedMembers> JoinKeys(Session& session, const Field& field, const Lists& members) {
  KeyedMembers keyed;
  PlanBuilder& plan = keyed.plan;
  keyed.node = plan.NewVariable();
  keyed.keys = {plan.NewVariable()};
  plan.Add(MakeValues({keyed.keys[0], keyed.node}, {ListNumbers(members), members.values}));
  for (const GroupKey& key : *field.group_by) {
    HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.Resolve(key.attribute));
    if (predicate->Is(ValueType::kPassword)) return InvalidArgument("cannot group by a password");
    keyed.keys.push_back(AddValues(*predicate, key.attribute, keyed.node, plan, plan.relation()));
  }
  return keyed;
}

// `keys` has a row for each group, and a column for each of the variables of `keyed`.
StatusOr<Column> AggregateMembers(Session& session, const Field& aggregate, KeyedMembers keyed,
                                  std::vector<Column> keys) {
  PlanBuilder& plan = keyed.plan;
  HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.Resolve(aggregate.attribute));
  if (predicate->Is(ValueType::kPassword) || predicate->Is(ValueType::kUid)) {
    return InvalidArgument("cannot take the {} of {}", aggregate.aggregate,
                           aggregate.attribute.name);
  }
  const Var value = AddValues(*predicate, aggregate.attribute, keyed.node, plan, plan.relation());
  const size_t count = keys[0].size();
  const Var group = plan.NewVariable();
  keyed.keys.push_back(group);
  keys.push_back(Numbers(count));
  // Every row has its group. As a plain join, the planner might pair members with all groups.
  plan.Add(Optional{{{MakeValues(keyed.keys, std::move(keys))}}});
  HG_ASSIGN_OR_RETURN(std::vector<Column> found, session.Run(std::move(plan), {group, value}));
  return AggregateGroups(session, aggregate.aggregate, count, std::move(found[0]),
                         std::move(found[1]));
}

StatusOr<Groups> MakeGroups(Session& session, const Field& field, const Lists& members) {
  HG_ASSIGN_OR_RETURN(const KeyedMembers keyed, JoinKeys(session, field, members));
  PlanBuilder plan = keyed.plan;
  const Var size = plan.NewVariable();
  plan.Add(Group{keyed.keys, {{.result = size}}});
  Sort sort{{{keyed.keys[0]}, {size}}};
  for (const Var key : std::span(keyed.keys).subspan(1)) {
    sort.keys.push_back({plan.Let(SortKeyOf(key))});
  }
  plan.Add(std::move(sort));
  std::vector<Var> outputs = keyed.keys;
  outputs.push_back(size);
  HG_ASSIGN_OR_RETURN(std::vector<Column> keys, session.Run(std::move(plan), outputs));
  const Column sizes = std::move(keys.back());
  keys.pop_back();

  Groups groups{.offsets = MakeLists(members.size(), keys[0], sizes).offsets,
                .columns = {keys.begin() + 1, keys.end()}};
  for (const GroupKey& key : *field.group_by) {
    groups.names.push_back(key.alias.empty() ? NameOf({key.attribute.name, key.attribute.reverse})
                                             : key.alias);
  }
  for (const Field& child : field.children) {
    groups.names.push_back(KeyOf(child));
    if (child.type == Field::Type::kCountUid) {
      groups.columns.push_back(sizes);
    } else if (child.type == Field::Type::kAggregate && child.source_variable.empty()) {
      HG_ASSIGN_OR_RETURN(groups.columns.emplace_back(),
                          AggregateMembers(session, child, keyed, keys));
    } else {
      return ErrorAt(child.place,
                     "only aggregates of predicates and count(uid) can stand in @groupby");
    }
  }
  return groups;
}

// A variable maps the key, a node, to the aggregate over the members of all lists together.
Status DefineGroupVariables(Session& session, const Field& field, const Groups& groups) {
  const size_t keys = field.group_by->size();
  const Column& nodes = groups.columns[0];
  if (!nodes.empty() && (keys != 1 || nodes.kinds() != KindBit(Kind::kNode))) {
    return InvalidArgument("a variable in @groupby needs one key, which is a uid predicate");
  }
  const Frontier sorted = FrontierOf(nodes);
  Selection order(nodes.size());
  for (uint32_t group = 0; group < nodes.size(); ++group) order[sorted.rows[group]] = group;
  for (size_t i = 0; i < field.children.size(); ++i) {
    const std::string& name = field.children[i].variable;
    if (name.empty()) continue;
    HG_RETURN_IF_ERROR(session.Define(
        name, BindValues(sorted.nodes, groups.columns[keys + i].Gather(order), nullptr)));
  }
  return OkStatus();
}

}  // namespace

StatusOr<Groups> GroupLists(Session& session, const Field& field, const Lists& members) {
  if (members.values.empty() || field.group_by->empty()) {
    return Groups{.offsets = EmptyLists(members.size()).offsets};
  }
  HG_ASSIGN_OR_RETURN(Groups groups, MakeGroups(session, field, members));
  if (std::ranges::all_of(field.children, &std::string::empty, &Field::variable)) return groups;
  if (members.size() == 1) {
    HG_RETURN_IF_ERROR(DefineGroupVariables(session, field, groups));
    return groups;
  }
  const Lists all = OneList(Column(Kind::kNode, FrontierOf(members.values).nodes));
  HG_ASSIGN_OR_RETURN(const Groups merged, MakeGroups(session, field, all));
  HG_RETURN_IF_ERROR(DefineGroupVariables(session, field, merged));
  return groups;
}

}  // namespace hopgraph::dql
