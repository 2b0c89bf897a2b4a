#pragma once

#include <cstdint>
#include <memory>

#include "base/status.h"
#include "base/tls.h"
#include "server/address.h"
#include "server/gate.h"

namespace hopgraph {

// Serves the public gRPC services. Destroying it cancels the running calls and waits for them.
class GrpcApi {
 public:
  // Port 0 picks a free one. `gate` must outlive the result.
  static StatusOr<std::unique_ptr<GrpcApi>> Start(const Address& address, Gate& gate,
                                                  const Tls* tls = nullptr);
  virtual ~GrpcApi() = default;

  virtual uint16_t port() const = 0;
};

}  // namespace hopgraph
