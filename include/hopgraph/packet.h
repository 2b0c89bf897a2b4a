// The bytes that workers send each other and keep in checkpoints: plain values and arrays.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace hopgraph::analytics {

using Packet = std::pmr::string;

// Every part starts at a multiple of this, so that arrays are read in place.
inline constexpr size_t kPacketAlignment = 8;

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && alignof(T) <= kPacketAlignment;

constexpr size_t Padded(size_t bytes) {
  return (bytes + kPacketAlignment - 1) / kPacketAlignment * kPacketAlignment;
}

inline void PutBytes(Packet& packet, const void* data, size_t bytes) {
  packet.reserve(Padded(packet.size() + bytes));  // Or the padding could double a large one.
  packet.append(std::string_view(static_cast<const char*>(data), bytes));
  packet.resize(Padded(packet.size()));
}

template <Plain T>
void Put(Packet& packet, const T& value) {
  PutBytes(packet, &value, sizeof value);
}

template <std::ranges::contiguous_range Range>
  requires Plain<std::ranges::range_value_t<Range>>
void PutArray(Packet& packet, const Range& values) {
  const std::span all(values);
  Put<uint64_t>(packet, all.size());
  PutBytes(packet, all.data(), all.size_bytes());
}

// Reads what was put, in the same order. The packet must outlive it and its arrays, and not move.
class Unpacker {
 public:
  explicit Unpacker(std::string_view packet) : rest_(packet) {}

  bool done() const { return rest_.empty(); }
  template <Plain T>
  T Get() {
    if constexpr (std::is_same_v<T, bool>) return Get<uint8_t>() != 0;  // Most bytes are no bool.
    T value;
    std::memcpy(static_cast<void*>(&value), Take(1, sizeof value), sizeof value);
    return value;
  }
  template <Plain T>
  std::span<const T> GetArray() {
    const auto count = Get<uint64_t>();
    return {reinterpret_cast<const T*>(Take(count, sizeof(T))), count};
  }

 private:
  const char* Take(size_t count, size_t size) {
    if (count > rest_.size() / size || Padded(count * size) > rest_.size()) {
      throw std::runtime_error("a packet is too short; do all nodes run the same algorithm?");
    }
    const char* const start = rest_.data();
    rest_.remove_prefix(Padded(count * size));
    return start;
  }

  std::string_view rest_;
};

}  // namespace hopgraph::analytics
