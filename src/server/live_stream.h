#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string_view>

#include "coordinator/live_query.h"
#include "server/gate.h"

namespace hopgraph {

// Both block while the client is slow, and the commits meanwhile then make one result.
struct LiveClient {
  absl::FunctionRef<Status(uint64_t position, std::string_view document)> send;
  absl::FunctionRef<Status()> keep_alive;  // Called after a quiet while.
};

// Sends the query's result, and each new one. `visit` must have started. It ends only with an
// error.
Status StreamLiveQuery(Visit& visit, const LiveQuery& query, const LiveClient& client);

}  // namespace hopgraph
