#include "server/access_call.h"

#include "access/session.h"
#include "proto/hopgraph.pb.h"

namespace hopgraph {

void ToWire(const AccessRequest& request, v1::AccessRequest& message) {
  message.set_action(static_cast<v1::AccessRequest::Action>(request.action));
  if (request.space) message.set_space(*request.space);
  message.set_user(request.user);
  message.mutable_groups()->Add(request.groups.begin(), request.groups.end());
  if (request.password) message.set_password(*request.password);
  message.set_fan_out(request.fan_out);
  message.set_rights(request.rights);
  message.mutable_predicates()->Add(request.predicates.begin(), request.predicates.end());
}

StatusOr<AccessRequest> FromWire(const v1::AccessRequest& message) {
  if (!v1::AccessRequest::Action_IsValid(message.action())) {
    return InvalidArgument("'action' has a value that this server does not know");
  }
  AccessRequest request{.action = static_cast<AccessRequest::Action>(message.action()),
                        .user = message.user(),
                        .groups = {message.groups().begin(), message.groups().end()},
                        .rights = message.rights(),
                        .predicates = {message.predicates().begin(), message.predicates().end()},
                        .fan_out = message.fan_out()};
  if (message.has_space()) request.space = message.space();
  if (message.has_password()) request.password = message.password();
  return request;
}

StatusOr<AccessReply> ServeAccessCommand(Visit& visit, const AccessRequest& request) {
  const Session* session = visit.session();
  if (session == nullptr) return NoAccessControl();
  return RunAccessCommand(visit.context(), session->authenticator().cluster(), &session->identity(),
                          request);
}

}  // namespace hopgraph
