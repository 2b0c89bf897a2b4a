#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include "base/status.h"
#include "server/address.h"
#include "server/http.h"
#include "server/limits.h"
#include "server/tls_context.h"

namespace hopgraph {

// An HTTP server with a thread for each connection, so that a request is read, run and answered
// without a hand-off. Destroying it abandons the running requests and waits for their handlers.
class HttpListener {
 public:
  // Port 0 picks a free one. `tls` may be null.
  static StatusOr<std::unique_ptr<HttpListener>> Start(
      const Address& address, TlsContext tls, HttpHandler handler,
      std::chrono::milliseconds client_timeout = limits::kSilence);
  virtual ~HttpListener() = default;

  virtual uint16_t port() const = 0;
};

}  // namespace hopgraph
