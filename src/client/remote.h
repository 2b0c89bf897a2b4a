#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/tls.h"
#include "server/address.h"

namespace hopgraph {

// The gRPC addresses of a server, or of one cluster's coordinators, and how to be let in.
struct Remote {
  std::vector<Address> addresses;  // In the order of preference.
  std::optional<Tls> tls;
  std::string authorization;  // "Basic …", "Bearer …" or empty.
  // How long a call goes on trying once every address has failed it.
  std::chrono::milliseconds patience{0};
};

// Fails unless there is an address, and each is HOST:PORT.
StatusOr<std::vector<Address>> ParseServers(const std::vector<std::string>& servers);

// An address beyond loopback that credentials would go to without TLS, or null.
const Address* FindExposedAddress(const Remote& remote);

// `user` is [NAMESPACE/]NAME.
std::string BasicAuthorization(const std::string& user, const std::string& password);

}  // namespace hopgraph
