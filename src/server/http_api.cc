#include "server/http_api.h"

#include "server/http_call.h"
#include "server/text.h"

namespace hopgraph {
namespace {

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

Status ServeHealth(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD"}));
  const Status ready = call.backend().coordinator.Ready();
  if (!ready.ok()) return Unavailable("{}", Message(ready));
  return call.reply().Write("ok\n");
}

Status Route(HttpCall& call, bool loopback) {
  const HttpRequest& request = call.request();
  HG_RETURN_IF_ERROR(CheckCaller(request, loopback));
  HG_RETURN_IF_ERROR(call.parameters().Parse(request.query));
  if (request.path == "/sparql") return ServeSparql(call);
  if (request.path == "/store") return ServeGraphStore(call);
  if (request.path == "/health") return ServeHealth(call);
  if (request.path == "/cluster") return ServeClusterStatus(call);
  return NotFound("the paths here are /sparql, /store, /health and /cluster");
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
