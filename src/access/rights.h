#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/status.h"

namespace hopgraph {

// The numbers are Dgraph's, and are stored on disk. Writing and altering each include reading,
// since checks such as @unique must see what is stored.
enum Right : uint8_t { kAlterRight = 1, kWriteRight = 2, kReadRight = 4 };
using RightSet = uint8_t;
inline constexpr RightSet kAllRights = kAlterRight | kWriteRight | kReadRight;

// Stands for every predicate, present and future.
inline constexpr NodeId kEveryPredicate = 0;

// Between a set and a text such as "read,write".
StatusOr<RightSet> ParseRights(std::string_view text);
std::string PrintRights(RightSet rights);

// What one user may do with each predicate of a namespace.
class Rights {
 public:
  // `name` is the predicate's, as DQL writes it.
  void Grant(NodeId predicate, const std::string& name, RightSet rights);

  // For kEveryPredicate, only a right on all of them counts.
  bool Allow(Right right, NodeId predicate) const;
  // For what knows no id, as the fields of a type do not.
  bool AllowReading(const std::string& name) const;
  // Whether any predicate has one of `rights`.
  bool AllowAny(RightSet rights) const { return (on_any_ & rights) != 0; }
  // Ascending, and without those that only kEveryPredicate covers.
  std::vector<NodeId> PredicatesWith(Right right) const;

 private:
  RightSet on_every_ = 0;
  RightSet on_any_ = 0;
  std::map<NodeId, RightSet> by_predicate_;
  std::set<std::string> readable_names_;
};

}  // namespace hopgraph
