// gRPC ends the process when it is given a message of 2 GiB, which Protobuf cannot write. So
// whatever has no bound of its own is measured before it is sent.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/status.h"

namespace hopgraph {

// Leaves room for the fields that are filled in after the check.
inline constexpr size_t kMostMessageBytes = size_t{1536} << 20;

inline Status CheckMessageSize(std::string_view what, size_t bytes) {
  if (bytes <= kMostMessageBytes) return OkStatus();
  return ResourceExhausted("{} takes {} MiB, and one gRPC message may have {} MiB", what,
                           bytes >> 20, kMostMessageBytes >> 20);
}

}  // namespace hopgraph
