#pragma once

#include <absl/functional/function_ref.h>

#include "server/gate.h"

namespace hopgraph {

namespace v1 {
class Change;
class ChangesRequest;
}  // namespace v1

// The Changes call, for a visit that has started. It ends only with an error, such as that of
// `send`.
Status StreamChanges(Visit& visit, const v1::ChangesRequest& request,
                     absl::FunctionRef<Status(const v1::Change&)> send);

}  // namespace hopgraph
