#include "server/address.h"

#include <arpa/inet.h>

#include "base/text.h"

namespace hopgraph {

bool Address::IsLoopback() const {
  if (host == "localhost" || host == "[::1]") return true;
  in_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 &&
         ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
}

std::string Address::ToString() const { return port ? fmt::format("{}:{}", host, *port) : host; }

StatusOr<Address> ParseAddress(std::string_view text) {
  const bool bracketed = text.starts_with('[');
  const std::string_view host = text.substr(0, bracketed ? text.find(']') + 1 : text.find(':'));
  const std::string_view rest = text.substr(host.size());
  const auto allowed = [bracketed](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || (bracketed && c == ':');
  };
  Address address{Lowercase(host)};
  if (rest.starts_with(':')) address.port = ParseWhole<uint16_t>(rest.substr(1));
  if (host.empty() || (!rest.empty() && !address.port) ||
      !std::ranges::all_of(bracketed ? host.substr(1, host.size() - 2) : host, allowed)) {
    return InvalidArgument("'{}' is not an address such as 127.0.0.1:9080 or [::1]:9080", text);
  }
  return address;
}

StatusOr<Address> ParseAddressWithPort(std::string_view text) {
  HG_ASSIGN_OR_RETURN(Address address, ParseAddress(text));
  if (!address.port) return InvalidArgument("'{}' lacks a port; write HOST:PORT", text);
  return address;
}

}  // namespace hopgraph
