#pragma once

#include <memory>

#include "base/status.h"
#include "server/address.h"
#include "server/backend.h"
#include "server/http_listener.h"

namespace hopgraph {

// Serves the paths of docs/http.md until the result is destroyed.
StatusOr<std::unique_ptr<HttpListener>> StartHttpApi(const Address& address,
                                                     const Backend& backend);

}  // namespace hopgraph
