#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>
#include <vector>

#include "base/request_context.h"
#include "client/remote.h"

namespace hopgraph {

// Follows a server's commits after `from`, or from now on, until a call fails. `started` gets the
// position that they follow, and `print` a line of JSON for each.
Status FollowChanges(RequestContext& context, const Remote& remote, std::optional<uint64_t> from,
                     const std::vector<std::string>& predicates,
                     absl::FunctionRef<void(uint64_t)> started,
                     absl::FunctionRef<Status(std::string_view)> print);

}  // namespace hopgraph
