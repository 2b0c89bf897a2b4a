// Both ends of the native API's Access.
#pragma once

#include "access/access_commands.h"
#include "server/gate.h"

namespace hopgraph {

namespace v1 {
class AccessRequest;
}  // namespace v1

void ToWire(const AccessRequest& request, v1::AccessRequest& message);
StatusOr<AccessRequest> FromWire(const v1::AccessRequest& message);

// Runs the command as the caller of a visit that has started.
StatusOr<AccessReply> ServeAccessCommand(Visit& visit, const AccessRequest& request);

}  // namespace hopgraph
