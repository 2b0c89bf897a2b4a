// Files as byte sources, and gzip and zstd in both directions.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/byte_stream.h"
#include "base/descriptor.h"
#include "base/status.h"

namespace hopgraph {

// The raw bytes of a file or of standard input. Its errors name the file.
class InputFile final : public ByteSource {
 public:
  // "-" is standard input.
  static StatusOr<std::unique_ptr<InputFile>> Open(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  StatusOr<size_t> Read(std::span<char> buffer) override;

  // Unknown for a pipe or a terminal.
  std::optional<uint64_t> size() const { return size_; }
  // Any thread may ask, as a progress bar does.
  uint64_t bytes_read() const { return bytes_read_.load(std::memory_order_relaxed); }

 private:
  InputFile(std::string path, Descriptor descriptor)
      : path_(std::move(path)), descriptor_(std::move(descriptor)) {}

  const std::string path_;
  const Descriptor descriptor_;
  std::optional<uint64_t> size_;
  std::atomic<uint64_t> bytes_read_ = 0;
};

enum class Compression : uint8_t { kNone, kGzip, kZstd };

// By the ending, in any letter case.
Compression CompressionOfFileName(std::string_view file_name);
std::string_view WithoutCompressionEnding(std::string_view file_name);

// Returns the plain bytes of `source`, which must outlive the result. Concatenated members are
// read as one; damaged or truncated input fails with InvalidArgument. With kNone, a source that
// starts with the signature of gzip or zstd, as no text does, is decompressed all the same.
std::unique_ptr<ByteSource> Decompress(ByteSource& source,
                                       Compression compression = Compression::kNone);

// Compresses a stream, favouring speed. Without Finish the output is visibly truncated.
class Compressor {
 public:
  using Output = std::function<Status(std::string_view)>;

  // `output` gets pieces that are never empty. kNone passes the bytes through.
  static std::unique_ptr<Compressor> Make(Compression compression, Output output);
  virtual ~Compressor() = default;

  virtual Status Write(std::string_view bytes) = 0;
  virtual Status Finish() = 0;
};

}  // namespace hopgraph
