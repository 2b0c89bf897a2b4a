#include "server/browser_policy.h"

#include "base/text.h"
#include "server/address.h"

namespace hopgraph {

StatusOr<BrowserPolicy> BrowserPolicy::Make(std::vector<std::string> origins, bool loopback_only) {
  for (std::string& origin : origins) {
    absl::AsciiStrToLower(&origin);
    std::string_view rest = origin;
    const std::string_view scheme = TakeUntil(rest, ':');
    const bool secure = scheme == "https";
    const StatusOr<Address> address = ParseAddress(rest.starts_with("//") ? rest.substr(2) : "");
    if ((!secure && scheme != "http") || !address.ok()) {
      return InvalidArgument("'{}' is not an origin such as https://app.example.org:8443", origin);
    }
    // Browsers leave out the standard port.
    if (address->port == (secure ? 443 : 80)) origin.resize(origin.rfind(':'));
  }
  BrowserPolicy policy;
  policy.origins_ = std::move(origins);
  policy.loopback_only_ = loopback_only;
  return policy;
}

Status BrowserPolicy::Check(const HttpRequest& request, HttpHead& head) const {
  if (!origins_.empty()) head.Add("Vary", "Origin");
  const std::string_view host = request.Field("Host");
  if (!host.empty()) {
    const StatusOr<Address> address = ParseAddress(host);
    if (!address.ok()) return WithContext(address.status(), "Host");
    if (loopback_only_ && !address->IsLoopback()) {
      return PermissionDenied(
          "this server listens on loopback, so the Host must be localhost or a loopback address, "
          "not {}",
          host);
    }
  }
  const std::string_view origin = request.Field("Origin");
  if (origin.empty() || EqualsIgnoringCase(origin, fmt::format("http://{}", host)) ||
      EqualsIgnoringCase(origin, fmt::format("https://{}", host))) {
    return OkStatus();
  }
  const auto listed = std::ranges::find(origins_, origin);
  if (listed == origins_.end()) {
    return PermissionDenied("pages of another origin, {}, may not use this server", origin);
  }
  head.Add("Access-Control-Allow-Origin", *listed);
  head.Add("Access-Control-Expose-Headers", "Hopgraph-Calls, Retry-After");
  return OkStatus();
}

bool BrowserPolicy::AnswerPreflight(const HttpRequest& request, HttpHead& head) {
  if (request.method != "OPTIONS" || request.Field("Access-Control-Request-Method").empty()) {
    return false;
  }
  head.code = HttpCode::kNoContent;
  head.Add("Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
  head.Add("Access-Control-Allow-Headers",
           "Accept, Authorization, Content-Encoding, Content-Location, Content-Type, "
           "X-Dgraph-AccessToken");
  head.Add("Access-Control-Max-Age", "600");
  return true;
}

}  // namespace hopgraph
