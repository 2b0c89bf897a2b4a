// Looking after a running server. Each returns the lines that it lists.
#pragma once

#include <cstdint>
#include <string>

#include "access/access_commands.h"
#include "client/remote.h"

namespace hopgraph {

StatusOr<std::string> CallAccessCommand(RequestContext& context, const Remote& remote,
                                        const AccessRequest& request);

// Kills the request `kill`, or with 0 lists those that are running.
StatusOr<std::string> CallRequests(RequestContext& context, const Remote& remote, uint64_t kill);

}  // namespace hopgraph
