#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/byte_stream.h"
#include "base/request_context.h"
#include "base/status.h"
#include "server/address.h"

namespace hopgraph {

struct WebRequest {
  std::string url;
  std::string accept;
  std::string sparql;  // If not empty, it is POSTed as a form's `query`; otherwise this is a GET.
};

// The body of a successful reply, as it arrives.
class WebDocument : public ByteSource {
 public:
  // After any redirects.
  virtual const std::string& url() const = 0;
  virtual std::string_view content_type() const = 0;
};

// Makes an HTTP or HTTPS request under the context's deadline and cancellation. Fails with
// PermissionDenied, without connecting, if the URL or a redirect leads anywhere but to one of
// `allowed`, where a host without a port stands for the scheme's standard port.
StatusOr<std::unique_ptr<WebDocument>> OpenWebDocument(RequestContext& context,
                                                       std::span<const Address> allowed,
                                                       WebRequest request);

}  // namespace hopgraph
