#pragma once

#include <chrono>
#include <functional>
#include <stop_token>

#include "base/status.h"
#include "server/http.h"
#include "server/limits.h"
#include "server/tls_context.h"

namespace hopgraph {

struct ConnectionTerms {
  std::chrono::milliseconds client_timeout = limits::kSilence;
  std::function<bool()> keep = [] { return true; };  // As HttpExchange::Keep.
};

// Serves HTTP/1.0 and 1.1 requests on this thread until the connection should be closed. `tls` may
// be null.
void ServeHttpConnection(int socket, const TlsContext& tls, const std::stop_token& abandoned,
                         const HttpHandler& handler, const ConnectionTerms& terms = {});

// Answers with `error` without waiting for a request.
void RefuseHttpConnection(int socket, const Status& error);

}  // namespace hopgraph
