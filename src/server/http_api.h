#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "server/address.h"
#include "server/console_files.h"
#include "server/gate.h"
#include "server/http_listener.h"
#include "server/monitor_endpoints.h"

namespace hopgraph {

struct HttpOptions {
  const Tls* tls = nullptr;
  std::vector<std::string> origins;  // Of the web pages that may use the server.
  MetricsSource metrics;
  std::span<const ConsoleFile> console;
};

// Serves the paths of docs/http.md until the result is destroyed, which `gate` must outlive.
StatusOr<std::unique_ptr<HttpListener>> StartHttpApi(const Address& address, Gate& gate,
                                                     const HttpOptions& options);

}  // namespace hopgraph
