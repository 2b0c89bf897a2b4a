// The commands that manage users, groups, rules and namespaces. docs/security.md describes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "access/accounts.h"

namespace hopgraph {

inline constexpr uint64_t kDefaultFanOut = 100'000;
inline constexpr uint64_t kMostFanOut = 1'000'000'000'000;

// The fields that an action does not take are empty.
struct AccessRequest {
  // Numbered as in proto/hopgraph.proto.
  enum class Action : uint8_t {
    kList,
    kAddUser,
    kSetPassword,
    kRemoveUser,
    kAddGroup,
    kRemoveGroup,
    kJoin,
    kLeave,
    kGrant,
    kRevoke,
    kListNamespaces,
    kAddNamespace,
    kRemoveNamespace,
    kAnchor,
    kUnanchor,
  };

  Action action = Action::kList;
  std::optional<uint64_t> space;  // In place of the caller's own.
  std::string user;
  std::vector<std::string> groups;
  std::optional<std::string> password;
  std::string rights;
  std::vector<std::string> predicates;
  uint64_t fan_out = 0;  // 0 stands for kDefaultFanOut.
};

struct AccessReply {
  std::string text;
  std::vector<Namespace> spaces;  // Those listed, or the one added.
};

// `cluster` is unguarded. Without a `caller`, the command is of someone who holds the store itself.
StatusOr<AccessReply> RunAccessCommand(RequestContext& context, Cluster& cluster,
                                       const Identity* caller, const AccessRequest& request);

}  // namespace hopgraph
