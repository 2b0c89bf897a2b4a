#include "client/remote_operations.h"

#include "client/connection.h"
#include "server/access_call.h"

namespace hopgraph {
namespace {

template <class Request>
StatusOr<std::string> CallForListing(RequestContext& context, const Remote& remote,
                                     UnaryMethod<v1::Listing, Request> method,
                                     const Request& message, bool may_write) {
  Connection connection(remote);
  HG_ASSIGN_OR_RETURN(const v1::Listing reply,
                      CallUnary(context, connection, method, message, may_write));
  return reply.text();
}

}  // namespace

StatusOr<std::string> CallAccessCommand(RequestContext& context, const Remote& remote,
                                        const AccessRequest& request) {
  v1::AccessRequest message;
  ToWire(request, message);
  const bool lists = request.action == AccessRequest::Action::kList ||
                     request.action == AccessRequest::Action::kListNamespaces;
  return CallForListing(context, remote, &v1::Hopgraph::Stub::Access, message, !lists);
}

StatusOr<std::string> CallRequests(RequestContext& context, const Remote& remote, uint64_t kill) {
  // The ids of requests count for one server only.
  if (remote.addresses.size() > 1)
    return InvalidArgument("requests are listed for one server at a time");
  v1::RequestsRequest message;
  message.set_kill(kill);
  return CallForListing(context, remote, &v1::Hopgraph::Stub::Requests, message, false);
}

}  // namespace hopgraph
