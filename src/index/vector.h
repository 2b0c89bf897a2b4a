// Vectors of 32-bit floats, and the distances between them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "term/term.h"

namespace hopgraph {

// Reads finite numbers in brackets, between commas or between spaces: "[1, 2.5]" or "[1 2.5]". A
// blank text is the empty vector. Fails with InvalidArgument.
StatusOr<std::vector<float>> ParseVector(std::string_view text);
// Each number has the fewest digits that identify it: "[1,2.5]".
std::string FormatVector(std::span<const float> vector);

// Replaces `vector`. False unless `value` is a vector literal or a plain string that parses.
bool ReadVector(Term value, std::vector<float>& vector);

enum class Metric : uint8_t { kEuclidean, kCosine, kDotProduct };

// As an hnsw index names it, such as "dotproduct".
std::optional<Metric> FindMetric(std::string_view name);

// Lower for nearer vectors, which must have one size: the length of their difference, one minus
// their cosine (1 if either is zero), or their negated dot product.
double Distance(Metric metric, std::span<const float> a, std::span<const float> b);

}  // namespace hopgraph
