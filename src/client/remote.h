#pragma once

#include <optional>
#include <string>

#include "base/tls.h"
#include "server/address.h"

namespace hopgraph {

// A server's gRPC address, and how to be let in.
struct Remote {
  Address address;
  std::optional<Tls> tls;
  std::string authorization;  // "Basic …", "Bearer …" or empty.
};

}  // namespace hopgraph
