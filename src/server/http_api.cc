#include "server/http_api.h"

#include "server/http_call.h"
#include "server/text.h"

namespace hopgraph {
namespace {

struct Endpoint {
  std::string_view path;
  Status (*serve)(HttpCall&);
};

constexpr Endpoint kEndpoints[] = {
    {"/sparql", ServeSparql},      {"/store", ServeGraphStore},  {"/query", ServeDqlQuery},
    {"/mutate", ServeDqlMutation}, {"/commit", ServeDqlCommit},  {"/alter", ServeDqlAlter},
    {"/health", ServeHealth},      {"/state", ServeDgraphState}, {"/cluster", ServeClusterStatus}};

// Keeps web pages from using the server through their visitor's browser, whether openly from
// another origin or under a name of theirs that resolves to loopback.
Status CheckCaller(const HttpRequest& request, bool loopback) {
  const std::string_view host = request.Field("Host");
  if (!host.empty()) {
    const StatusOr<Address> address = ParseAddress(host);
    if (!address.ok()) return WithContext(address.status(), "Host");
    if (loopback && !address->IsLoopback()) {
      return PermissionDenied(
          "this server listens on loopback, so the Host must be localhost or a loopback address, "
          "not {}",
          host);
    }
  }
  const std::string_view origin = request.Field("Origin");
  if (origin.empty() || EqualsIgnoringCase(origin, fmt::format("http://{}", host)) ||
      EqualsIgnoringCase(origin, fmt::format("https://{}", host))) {
    return OkStatus();
  }
  return PermissionDenied("pages of another origin, {}, may not use this server", origin);
}

Status Route(HttpCall& call, bool loopback) {
  const HttpRequest& request = call.request();
  HG_RETURN_IF_ERROR(CheckCaller(request, loopback));
  HG_RETURN_IF_ERROR(call.parameters().Parse(request.query));
  const auto* endpoint = std::ranges::find(kEndpoints, request.path, &Endpoint::path);
  if (endpoint != std::end(kEndpoints)) return endpoint->serve(call);
  std::string paths;
  for (const Endpoint& other : kEndpoints) paths.append(" ").append(other.path);
  return NotFound("the paths here are:{}", paths);
}

}  // namespace

StatusOr<std::unique_ptr<HttpListener>> StartHttpApi(const Address& address,
                                                     const Backend& backend) {
  return HttpListener::Start(address,
                             [backend, loopback = address.IsLoopback()](HttpExchange& exchange) {
                               HttpCall call(exchange, backend);
                               call.reply().Finish(Route(call, loopback));
                             });
}

}  // namespace hopgraph
