// A social network in the shape of the LDBC Social Network Benchmark's.
#pragma once

#include <cstdint>

#include "triple_writer.h"

namespace hopgraph {

// The places, tags and organisations alone take a third of this.
inline constexpr uint64_t kLeastSocialTriples = 50'000;

// Writes distinct triples until there are `triples`, and finishes the discussion thread that it is
// in. A seed always gives the same graph.
void WriteSocialGraph(uint64_t triples, uint64_t seed, TripleWriter& out);

}  // namespace hopgraph
