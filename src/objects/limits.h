// docs/objects.md lists these.
#pragma once

#include <chrono>
#include <cstddef>

namespace hopgraph::objects {

// The reads or writes of one request.
inline constexpr size_t kMostOperations = 10'000;
// The associations that one read may ask for.
inline constexpr size_t kMostAssociations = 6'000;
inline constexpr size_t kMostReplyBytes = size_t{256} << 20;
// A request that allows more gets this.
inline constexpr std::chrono::milliseconds kMostStaleness = std::chrono::seconds(10);

}  // namespace hopgraph::objects
