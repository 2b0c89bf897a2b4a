#pragma once

#include <cstdint>
#include <memory>

#include "base/status.h"
#include "server/address.h"
#include "server/backend.h"

namespace hopgraph {

// Serves proto/hopgraph.proto and proto/dgraph.proto. Destroying it cancels the running calls and
// waits for them.
class GrpcApi {
 public:
  // Port 0 picks a free one.
  static StatusOr<std::unique_ptr<GrpcApi>> Start(const Address& address, const Backend& backend);
  virtual ~GrpcApi() = default;

  virtual uint16_t port() const = 0;
};

}  // namespace hopgraph
