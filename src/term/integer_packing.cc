#include "term/integer_packing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace hopgraph {
namespace {

// A group is a byte with its width and this flag, its base, and its bits.
constexpr uint8_t kSteps = 0x80;
constexpr size_t kGroupSize = 128;
constexpr size_t kSmallestGroupBytes = 2;
// A value this wide still lies within one unaligned word. Wider ones take all 64 bits.
constexpr unsigned kWidestPacked = 56;

using GroupBytes = std::array<char, (kGroupSize + 1) * sizeof(uint64_t)>;

uint64_t ZigZag(uint64_t difference) { return difference << 1 ^ (0 - (difference >> 63)); }
uint64_t UnZigZag(uint64_t code) { return code >> 1 ^ (0 - (code & 1)); }

// Writes up to a word past the bits. `width` is at most kWidestPacked.
void PackBits(std::span<const uint64_t> codes, unsigned width, char* next) {
  uint64_t word = 0;
  unsigned filled = 0;
  for (const uint64_t code : codes) {
    word |= code << filled;
    std::memcpy(next, &word, sizeof word);
    filled += width;
    next += filled / 8;
    word >>= filled / 8 * 8;
    filled %= 8;
  }
}

// Returns the group's base, which the next group's is written relative to.
uint64_t PackGroup(std::span<const uint64_t> values, uint64_t previous_base, std::string& out) {
  const bool steps = std::ranges::is_sorted(values);
  size_t count = values.size();
  std::array<uint64_t, kGroupSize + 1> codes;
  uint64_t low = values[0];
  uint64_t bits = 0;
  if (steps) {
    codes[0] = 0;
    for (size_t i = 1; i < count; ++i) bits |= codes[i] = values[i] - values[i - 1];
  } else {
    for (const uint64_t value : values) low = value < low ? value : low;
    for (size_t i = 0; i < count; ++i) bits |= codes[i] = values[i] - low;
  }
  auto width = static_cast<unsigned>(std::bit_width(bits));
  if (width > kWidestPacked) width = 64;
  out.push_back(static_cast<char>(width | (steps ? kSteps : 0)));
  PutVarint(out, ZigZag(low - previous_base));
  if (width == 0) return low;

  const size_t size = (count * width + 7) / 8;
  if (width == 64) {
    out.append(reinterpret_cast<const char*>(codes.data()), size);
    return low;
  }
  // Neighbours are joined first, as that needs no result of the pair before.
  for (; 2 * width <= kWidestPacked && count > 1; width *= 2) {
    codes[count] = 0;
    count = (count + 1) / 2;
    for (size_t i = 0; i < count; ++i) codes[i] = codes[2 * i] | codes[2 * i + 1] << width;
  }
  GroupBytes bytes;
  PackBits({codes.data(), count}, width, bytes.data());
  out.append(bytes.data(), size);
  return low;
}

// Reads up to a word past the group's bytes.
template <bool kAccumulate>
void UnpackGroup(const char* bytes, unsigned width, uint64_t base, std::span<uint64_t> values) {
  const uint64_t mask = ~uint64_t{0} >> (64 - width);
  size_t bit = 0;
#pragma GCC unroll 4
  for (uint64_t& value : values) {
    uint64_t word = 0;
    std::memcpy(&word, bytes + bit / 8, sizeof word);
    value = base + (word >> bit % 8 & mask);
    if constexpr (kAccumulate) base = value;
    bit += width;
  }
}

}  // namespace

void PackIntegers(std::span<const uint64_t> values, std::string& out) {
  uint64_t base = 0;
  for (size_t i = 0; i < values.size(); i += kGroupSize) {
    base = PackGroup(values.subspan(i, std::min(kGroupSize, values.size() - i)), base, out);
  }
}

Buffer<uint64_t> UnpackIntegers(ByteReader& in, size_t count) {
  if (count > in.rest().size() / kSmallestGroupBytes * kGroupSize) {
    in.Fail();
    return {};
  }
  Buffer<uint64_t> values(count);
  uint64_t base = 0;
  GroupBytes padded;
  for (size_t i = 0; i < count; i += kGroupSize) {
    const std::span<uint64_t> group(values.data() + i, std::min(kGroupSize, count - i));
    const uint8_t header = in.Byte();
    const unsigned width = header & (kSteps - 1U);
    base += UnZigZag(in.Varint());
    const std::string_view bytes = in.Bytes((group.size() * width + 7) / 8);
    if (width > kWidestPacked && width != 64) in.Fail();
    if (!in.ok()) return {};
    if (width == 0) {
      std::ranges::fill(group, base);
      continue;
    }
    const char* from = bytes.data();
    if (in.rest().size() < sizeof(uint64_t)) {
      std::fill_n(std::ranges::copy(bytes, padded.begin()).out, sizeof(uint64_t), 0);
      from = padded.data();
    }
    if ((header & kSteps) != 0) {
      UnpackGroup<true>(from, width, base, group);
    } else {
      UnpackGroup<false>(from, width, base, group);
    }
  }
  return values;
}

}  // namespace hopgraph
