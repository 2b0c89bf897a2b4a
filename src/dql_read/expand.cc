#include "dql_read/expand.h"

#include <algorithm>
#include <set>

namespace hopgraph::dql {
namespace {

std::set<std::string> StringsOf(const Column& values) {
  std::set<std::string> strings;
  for (size_t row = 0; row < values.size(); ++row) {
    if (values.kind(row) == Kind::kString) strings.emplace(values[row].text().value());
  }
  return strings;
}

StatusOr<std::set<std::string>> TypesOf(Session& session, std::span<const NodeId> nodes) {
  HG_ASSIGN_OR_RETURN(const Predicate* types, session.FindPredicate(kTypePredicate));
  PlanBuilder plan;
  const Sources sources = AddSources(nodes, plan);
  const Var type = plan.NewVariable();
  plan.Add(TriplePattern{sources.node, types->term, type});
  plan.Add(Group{.keys = {type}});
  HG_ASSIGN_OR_RETURN(const std::vector<Column> found, session.Run(std::move(plan), {type}));
  return StringsOf(found[0]);
}

StatusOr<std::set<std::string>> ExpandedNames(Session& session, const Field& expand,
                                              std::span<const NodeId> nodes) {
  if (!expand.source_variable.empty()) {
    return StringsOf(session.variable(expand.source_variable).values);
  }
  std::set<std::string> types(expand.expanded_types.begin(), expand.expanded_types.end());
  if (types.empty()) {
    HG_ASSIGN_OR_RETURN(types, TypesOf(session, nodes));
  }
  std::set<std::string> names;
  for (const std::string& name : types) {
    if (const TypeSchema* type = session.engine().schema().FindType(name)) {
      names.insert(type->fields.begin(), type->fields.end());
    }
  }
  return names;
}

}  // namespace

StatusOr<std::vector<Attribute>> ExpandedAttributes(Session& session, const Field& parent,
                                                    const Field& expand,
                                                    std::span<const NodeId> nodes) {
  std::vector<Attribute> attributes;
  if (nodes.empty()) return attributes;
  HG_ASSIGN_OR_RETURN(const std::set<std::string> names, ExpandedNames(session, expand, nodes));
  for (const std::string& name : names) {
    const bool reverse = name.starts_with('~');
    Attribute attribute{name.substr(reverse ? 1 : 0), reverse};
    HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.FindPredicate(attribute.name));
    const bool edge = predicate->Is(ValueType::kUid);
    // Edges show nothing without fields of their own, and no value passes a filter.
    if (edge ? expand.children.empty() && !parent.recurse : expand.filter && !predicate->open) {
      continue;
    }
    const bool repeated = std::ranges::any_of(parent.children, [&](const Field& sibling) {
      return sibling.type == Field::Type::kAttribute && sibling.alias.empty() &&
             sibling.attribute.name == attribute.name && sibling.attribute.reverse == reverse &&
             sibling.attribute.languages.empty();
    });
    if (repeated) return InvalidArgument("{} is asked for both by name and by expand()", name);
    if (predicate->has_languages() && !reverse) attribute.languages = {"*"};
    attributes.push_back(std::move(attribute));
  }
  return attributes;
}

}  // namespace hopgraph::dql
