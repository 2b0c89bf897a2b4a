#include "client/remote_operations.h"

#include "client/connection.h"
#include "server/access_call.h"

namespace hopgraph {
namespace {

template <class Request>
using ListingCall = grpc::Status (v1::Hopgraph::Stub::*)(grpc::ClientContext*, const Request&,
                                                         v1::Listing*);

template <class Request>
StatusOr<std::string> CallForListing(RequestContext& context, const Remote& remote,
                                     ListingCall<Request> method, const Request& message,
                                     bool may_write) {
  Connection connection(remote);
  HG_RETURN_IF_ERROR(connection.Reach());
  Call call(context, connection);
  v1::Listing reply;
  HG_RETURN_IF_ERROR(
      call.Outcome((connection.stub().*method)(call.get(), message, &reply), may_write));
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
  v1::RequestsRequest message;
  message.set_kill(kill);
  return CallForListing(context, remote, &v1::Hopgraph::Stub::Requests, message, false);
}

}  // namespace hopgraph
