// Bit-packed runs of integers. Part of the disk format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/buffer.h"
#include "base/bytes.h"

namespace hopgraph {

// Appends `values`, but not their number, in groups of 128. A group holds the distances from its
// minimum or, if it never descends, from each value to the next.
void PackIntegers(std::span<const uint64_t> values, std::string& out);

// Reads `count` values. Fails `in`, and returns none, if they are not there.
Buffer<uint64_t> UnpackIntegers(ByteReader& in, size_t count);

}  // namespace hopgraph
