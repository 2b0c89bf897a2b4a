#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace hopgraph {

struct Address {
  std::string host;  // In lower case. An IPv6 address keeps its brackets.
  std::optional<uint16_t> port;

  // True for "localhost" and for numeric loopback addresses. Asks no resolver.
  bool IsLoopback() const;
  std::string ToString() const;
  friend bool operator==(const Address&, const Address&) = default;
};

// Parses HOST[:PORT].
StatusOr<Address> ParseAddress(std::string_view text);
// Parses HOST:PORT.
StatusOr<Address> ParseAddressWithPort(std::string_view text);

}  // namespace hopgraph
