#include "server/http_api.h"

#include "server/ask_service.h"
#include "server/browser_policy.h"
#include "server/http_call.h"

namespace hopgraph {
namespace {

struct Endpoint {
  std::string_view path;
  Status (*serve)(HttpCall&);
  RequestKind kind;  // Unless the endpoint finds it to be another.
  Role role = Role::kUser;
  bool dgraph_errors = false;
};

constexpr Endpoint kEndpoints[] = {
    {"/sparql", ServeSparql, RequestKind::kSparqlQuery},
    {"/store", ServeGraphStore, RequestKind::kExport},
    {"/subscribe", ServeSubscription, RequestKind::kOther},
    {"/ask", ServeAsk, RequestKind::kOther},
    {"/query", ServeDqlQuery, RequestKind::kDqlQuery, Role::kUser, true},
    {"/mutate", ServeDqlMutation, RequestKind::kDqlMutation, Role::kUser, true},
    {"/commit", ServeDqlCommit, RequestKind::kCommit, Role::kUser, true},
    {"/alter", ServeDqlAlter, RequestKind::kAlter, Role::kUser, true},
    {"/login", ServeLogin, RequestKind::kLogin, Role::kAnyone, true},
    {"/health", ServeHealth, RequestKind::kProbe, Role::kAnyone},
    {"/state", ServeDgraphState, RequestKind::kOther, Role::kOperator},
    {"/cluster", ServeClusterStatus, RequestKind::kOther, Role::kOperator},
    {"/cluster/status", ServeClusterPieces, RequestKind::kOther, Role::kOperator},
};

Status Enter(HttpCall& call, const Endpoint& endpoint) {
  call.visit().Classify(endpoint.kind);
  Credentials credentials = call.credentials();
  if (endpoint.serve == ServeLogin) credentials = {};  // They may be what has expired.
  call.visit().Describe(endpoint.path);
  HG_RETURN_IF_ERROR(call.visit().Enter(credentials, endpoint.role));
  return endpoint.role == Role::kAnyone ? OkStatus() : call.KeepConnection();
}

Status Route(HttpCall& call, const BrowserPolicy& browsers, const MetricsSource& metrics,
             std::span<const ConsoleFile> console) {
  const HttpRequest& request = call.request();
  HG_RETURN_IF_ERROR(browsers.Check(request, call.reply().head()));
  if (BrowserPolicy::AnswerPreflight(request, call.reply().head())) return OkStatus();
  HG_RETURN_IF_ERROR(call.parameters().Parse(request.query));
  if (request.path == "/live") return ServeLive(call);
  if (request.path == "/metrics") return ServeMetrics(call, metrics);
  if (const auto file = std::ranges::find(console, request.path, &ConsoleFile::path);
      file != console.end()) {
    return ServeConsoleFile(call, *file);
  }
  const auto* endpoint = std::ranges::find(kEndpoints, request.path, &Endpoint::path);
  if (endpoint == std::end(kEndpoints)) {
    std::string paths;
    for (const Endpoint& other : kEndpoints) paths.append(" ").append(other.path);
    return NotFound("the paths here are:{} /live /metrics", paths);
  }
  if (endpoint->dgraph_errors) UseDgraphErrors(call.reply());
  if (const Status entered = Enter(call, *endpoint); !entered.ok()) {
    call.visit().Finish(entered);
    if (absl::IsUnavailable(entered)) call.reply().head().Add("Retry-After", "1");
    return HttpError(HttpCodeOf(entered), Message(entered));
  }
  return endpoint->serve(call);
}

}  // namespace

StatusOr<std::unique_ptr<HttpListener>> StartHttpApi(const Address& address, Gate& gate,
                                                     const HttpOptions& options) {
  // A page that reaches the server under a name of its own has no credentials for it.
  HG_ASSIGN_OR_RETURN(
      const BrowserPolicy browsers,
      BrowserPolicy::Make(options.origins, address.IsLoopback() && !gate.controls_access()));
  TlsContext tls;
  if (options.tls != nullptr) {
    HG_ASSIGN_OR_RETURN(tls, MakeTlsContext(*options.tls));
  }
  const std::string_view scheme = tls ? "https" : "http";
  return HttpListener::Start(
      address, tls,
      [&gate, browsers, scheme, metrics = options.metrics,
       console = options.console](HttpExchange& exchange) {
        HttpCall call(exchange, gate, scheme);
        const Status outcome = Route(call, browsers, metrics, console);
        call.reply().Finish(outcome);
        call.visit().Finish(outcome);
      },
      gate.client_timeout());
}

}  // namespace hopgraph
