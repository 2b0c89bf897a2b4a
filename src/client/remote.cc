#include "client/remote.h"

#include <absl/strings/escaping.h>

#include <algorithm>

namespace hopgraph {

StatusOr<std::vector<Address>> ParseServers(const std::vector<std::string>& servers) {
  if (servers.empty()) return InvalidArgument("no server is named");
  std::vector<Address> addresses;
  for (const std::string& server : servers) {
    HG_ASSIGN_OR_RETURN(addresses.emplace_back(), ParseAddressWithPort(server));
  }
  return addresses;
}

const Address* FindExposedAddress(const Remote& remote) {
  const auto beyond = std::ranges::find_if_not(remote.addresses, &Address::IsLoopback);
  return remote.tls || beyond == remote.addresses.end() ? nullptr : &*beyond;
}

std::string BasicAuthorization(const std::string& user, const std::string& password) {
  return "Basic " + absl::Base64Escape(user + ':' + password);
}

}  // namespace hopgraph
