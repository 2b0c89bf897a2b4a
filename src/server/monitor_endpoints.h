// /live and /metrics, which must answer when the cluster does not, and so pass no gate if they can.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "monitor/scrape.h"
#include "server/http_listener.h"

namespace hopgraph {

class HttpCall;

struct MetricsSource {
  std::string token;  // A bearer token that opens /metrics and nothing else, or empty.
  std::function<void(Scrape&)> collect;
};

Status ServeLive(HttpCall& call);
// For those with the token and for operators; for anyone if there are neither a token nor users.
Status ServeMetrics(HttpCall& call, const MetricsSource& metrics);

// Serves a storage node's /live, /health and /metrics until the result is destroyed. With `tls`,
// /metrics is closed even if there is no token.
StatusOr<std::unique_ptr<HttpListener>> StartNodeHttp(const Address& address, const Tls* tls,
                                                      MetricsSource metrics);

}  // namespace hopgraph
