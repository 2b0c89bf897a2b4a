#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace hopgraph {

// The orders in which a tablet keeps its statements. The numbers are stored on disk.
enum class Family : uint8_t {
  //                     key      target   extra
  kForward = 0,       // subject  object            default graph
  kReverse = 1,       // object   subject           default graph; also the ordered value index
  kNamedForward = 2,  // subject  object   graph
  kNamedReverse = 3,  // object   subject  graph
  kByGraph = 4,       // graph    subject  object
};

inline constexpr size_t kFamilyCount = 5;
inline constexpr std::array<Family, kFamilyCount> kFamilies = {
    Family::kForward, Family::kReverse, Family::kNamedForward, Family::kNamedReverse,
    Family::kByGraph};

}  // namespace hopgraph
