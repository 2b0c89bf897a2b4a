#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "base/status.h"

namespace hopgraph {

// Where a document's bytes come from: a file, a decompressor, a request body.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Fills a prefix of `buffer` and returns its size, which is 0 only at the end.
  virtual StatusOr<size_t> Read(std::span<char> buffer) = 0;
};

// Reads bytes that outlive it.
class StringSource final : public ByteSource {
 public:
  explicit StringSource(std::string_view bytes) : rest_(bytes) {}

  StatusOr<size_t> Read(std::span<char> buffer) override {
    const size_t size = rest_.copy(buffer.data(), buffer.size());
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
};

}  // namespace hopgraph
