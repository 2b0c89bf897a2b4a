#pragma once

#include <memory>

#include "base/status.h"
#include "base/tls.h"

struct ssl_ctx_st;

namespace hopgraph {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// OpenSSL's settings for a server, of TLS 1.2 and up. Fails with InvalidArgument on a part that is
// not PEM, or a key that is not the certificate's, which gRPC would only log.
StatusOr<TlsContext> MakeTlsContext(const Tls& tls);

}  // namespace hopgraph
