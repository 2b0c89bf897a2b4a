#include "access/rights.h"

#include <absl/strings/str_split.h>

#include <algorithm>

namespace hopgraph {
namespace {

struct NamedRight {
  std::string_view name;
  Right right;
};

constexpr NamedRight kNamedRights[] = {
    {"read", kReadRight}, {"write", kWriteRight}, {"alter", kAlterRight}};

}  // namespace

StatusOr<RightSet> ParseRights(std::string_view text) {
  RightSet rights = 0;
  const std::vector<std::string> names = absl::StrSplit(std::string(text), ',');
  for (const std::string& name : names) {
    const auto* known = std::ranges::find(kNamedRights, name, &NamedRight::name);
    if (known == std::end(kNamedRights)) {
      return InvalidArgument("'{}' is not one of the rights read, write and alter", name);
    }
    rights |= known->right;
  }
  return rights;
}

std::string PrintRights(RightSet rights) {
  std::string text;
  for (const auto& [name, right] : kNamedRights) {
    if ((rights & right) != 0) text.append(text.empty() ? "" : ",").append(name);
  }
  return text;
}

void Rights::Grant(NodeId predicate, const std::string& name, RightSet rights) {
  (predicate == kEveryPredicate ? on_every_ : by_predicate_[predicate]) |= rights;
  on_any_ |= rights;
  if ((rights & kReadRight) != 0) readable_names_.insert(name);
}

bool Rights::AllowReading(const std::string& name) const {
  return Allow(kReadRight, kEveryPredicate) || readable_names_.contains(name);
}

bool Rights::Allow(Right right, NodeId predicate) const {
  if ((on_every_ & right) != 0) return true;
  const auto found = by_predicate_.find(predicate);
  return found != by_predicate_.end() && (found->second & right) != 0;
}

std::vector<NodeId> Rights::PredicatesWith(Right right) const {
  std::vector<NodeId> predicates;
  for (const auto& [predicate, rights] : by_predicate_) {
    if ((rights & right) != 0) predicates.push_back(predicate);
  }
  return predicates;
}

}  // namespace hopgraph
