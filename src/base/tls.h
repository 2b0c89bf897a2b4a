#pragma once

#include <string>

namespace hopgraph {

// One end's part in TLS, as PEM text.
struct Tls {
  std::string certificate;  // With any chain. A client may have none.
  std::string key;
  // Who must have signed the other end's certificate. If it is empty, a server asks for none and a
  // client trusts the system's authorities.
  std::string authority;
};

}  // namespace hopgraph
