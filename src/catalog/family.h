#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "index/tokenizer.h"

namespace hopgraph {

// The orders in which a tablet keeps its statements. The numbers are stored on disk.
enum class Family : uint8_t {
  //                     key      target   extra
  kForward = 0,       // subject  object            default graph
  kReverse = 1,       // object   subject           default graph; also the ordered value index
  kNamedForward = 2,  // subject  object   graph
  kNamedReverse = 3,  // object   subject  graph
  kByGraph = 4,       // graph    subject  object
  kFacets = 5,        // subject  object   facets   default graph; only the edges that have some
  kFirstTokens = 6,   // token    subject           default graph; see TokenFamily
  kByTime = 11,       // subject  time     object   the token family of Tokenizer::kTime
};

// The families that every statement is in, given its class of graph.
inline constexpr size_t kFamilyCount = 5;
inline constexpr std::array<Family, kFamilyCount> kFamilies = {
    Family::kForward, Family::kReverse, Family::kNamedForward, Family::kNamedReverse,
    Family::kByGraph};

inline constexpr std::array kFamilyTokenizers = {Tokenizer::kTerm,    Tokenizer::kFullText,
                                                 Tokenizer::kTrigram, Tokenizer::kNGram,
                                                 Tokenizer::kGeo,     Tokenizer::kTime};

// With the facets and the token families.
inline constexpr size_t kStoredFamilyCount =
    static_cast<size_t>(Family::kFirstTokens) + kFamilyTokenizers.size();

// Requires HasTokenFamily.
constexpr Family TokenFamily(Tokenizer tokenizer) {
  return static_cast<Family>(static_cast<int>(Family::kFirstTokens) + static_cast<int>(tokenizer));
}
static_assert(TokenFamily(Tokenizer::kTime) == Family::kByTime);
constexpr bool IsTokenFamily(Family family) { return family >= Family::kFirstTokens; }
// Requires IsTokenFamily.
constexpr Tokenizer TokenizerOf(Family family) {
  return static_cast<Tokenizer>(static_cast<int>(family) - static_cast<int>(Family::kFirstTokens));
}

constexpr bool HoldsNamedGraphs(Family family) {
  return family >= Family::kNamedForward && family <= Family::kByGraph;
}

}  // namespace hopgraph
