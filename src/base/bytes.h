// The primitives of our binary formats.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace hopgraph {

static_assert(std::endian::native == std::endian::little, "packed columns are little-endian");

inline void PutVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

inline void PutSized(std::string& out, std::string_view bytes) {
  PutVarint(out, bytes.size());
  out.append(bytes);
}

// Writes the low `width` bytes, high byte first, so that keys sort as their numbers do.
inline void PutBigEndian(std::string& out, uint64_t value, int width = 8) {
  for (int i = width - 1; i >= 0; --i) out.push_back(static_cast<char>(value >> (8 * i)));
}

// Reads what the Put functions wrote. Reading past the end yields zeros and empty strings and
// clears ok(), so a decoder checks once, before it trusts what it read.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }
  void Fail() {
    ok_ = false;
    rest_ = {};
  }

  std::string_view Bytes(size_t size) {
    if (size > rest_.size()) [[unlikely]] {
      Fail();
      return {};
    }
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  uint8_t Byte() {
    const std::string_view bytes = Bytes(1);
    return bytes.empty() ? 0 : static_cast<uint8_t>(bytes[0]);
  }
  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = Byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    Fail();
    return 0;
  }
  std::string_view Sized() { return Bytes(Varint()); }
  uint64_t BigEndian(int width = 8) {
    uint64_t value = 0;
    for (int i = 0; i < width; ++i) value = value << 8 | Byte();
    return value;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace hopgraph
