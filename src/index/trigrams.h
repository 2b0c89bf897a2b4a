// Runs of three characters, case-folded and packed into a number.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace hopgraph {

// Every text that contains `part`, in any letter case, has these. In order, with repeats.
std::vector<int64_t> TrigramsOfPart(std::string_view part);
// With a mark before and after `text`, which gives short texts enough trigrams for fuzzy matching.
std::vector<int64_t> TrigramsOfWhole(std::string_view text);

}  // namespace hopgraph
