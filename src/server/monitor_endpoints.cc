#include "server/monitor_endpoints.h"

#include <openssl/crypto.h>

#include "access/accounts.h"
#include "base/text.h"
#include "monitor/log_standing.h"
#include "server/browser_policy.h"
#include "server/http_call.h"

namespace hopgraph {
namespace {

bool BearsToken(const HttpRequest& request, std::string_view token) {
  std::string_view given = request.Field("Authorization");
  if (token.empty() || !EqualsIgnoringCase(TakeUntil(given, ' '), "Bearer")) return false;
  given = TrimBlanks(given);
  return given.size() == token.size() &&
         CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

Status TokenNeeded() {
  return Unauthenticated("/metrics needs the token of --metrics-token-file (Bearer)");
}

Status SendMetrics(const MetricsSource& metrics, Reply& reply) {
  Scrape scrape;
  metrics.collect(scrape);
  reply.SetContentType(Scrape::kMediaType);
  return reply.Write(scrape.Text());
}

Status RouteForNode(const HttpRequest& request, const MetricsSource& metrics, bool open,
                    Reply& reply) {
  if (request.path != "/live" && request.path != "/health" && request.path != "/metrics") {
    return NotFound("the paths here are: /live /health /metrics");
  }
  HG_RETURN_IF_ERROR(AllowMethods(request, {"GET", "HEAD"}, reply.head()));
  if (request.path == "/live") return reply.Write("live\n");
  if (request.path == "/health") {
    HG_RETURN_IF_ERROR(LogStanding::OfProcess().report().ready);
    return reply.Write("ready\n");
  }
  return open || BearsToken(request, metrics.token) ? SendMetrics(metrics, reply) : TokenNeeded();
}

}  // namespace

Status ServeLive(HttpCall& call) {
  call.visit().Classify(RequestKind::kProbe);
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD"}));
  return call.reply().Write("live\n");
}

Status ServeMetrics(HttpCall& call, const MetricsSource& metrics) {
  call.visit().Classify(RequestKind::kProbe);
  if (!BearsToken(call.request(), metrics.token)) {
    if (call.gate().controls_access()) {
      HG_RETURN_IF_ERROR(call.visit().Enter(call.credentials(), Role::kOperator));
    } else if (!metrics.token.empty()) {
      return TokenNeeded();
    }
  }
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD"}));
  return SendMetrics(metrics, call.reply());
}

StatusOr<std::unique_ptr<HttpListener>> StartNodeHttp(const Address& address, const Tls* tls,
                                                      MetricsSource metrics) {
  const bool open = tls == nullptr && metrics.token.empty();
  HG_ASSIGN_OR_RETURN(const BrowserPolicy browsers,
                      BrowserPolicy::Make({}, address.IsLoopback() && open));
  TlsContext context;
  if (tls != nullptr) {
    // It asks for no certificate, since one of the cluster's would open all data to the prober.
    HG_ASSIGN_OR_RETURN(context, MakeTlsContext({tls->certificate, tls->key}));
  }
  return HttpListener::Start(
      address, context, [browsers, open, metrics = std::move(metrics)](HttpExchange& exchange) {
        Reply reply(exchange);
        const Status allowed = browsers.Check(exchange.request(), reply.head());
        reply.Finish(allowed.ok() ? RouteForNode(exchange.request(), metrics, open, reply)
                                  : allowed);
      });
}

}  // namespace hopgraph
