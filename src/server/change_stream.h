#pragma once

#include <absl/functional/function_ref.h>

#include "cluster/cluster.h"

namespace hopgraph {

namespace v1 {
class Change;
class ChangesRequest;
}  // namespace v1

// The Changes call. It ends only with an error, such as that of `send`.
Status StreamChanges(RequestContext& context, Cluster& cluster, const v1::ChangesRequest& request,
                     absl::FunctionRef<Status(const v1::Change&)> send);

}  // namespace hopgraph
