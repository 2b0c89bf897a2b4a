#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <utility>

#include "base/buffer.h"
#include "formats/input.h"

namespace hopgraph {
namespace {

constexpr size_t kBufferBytes = 128 << 10;
constexpr size_t kSignatureBytes = 4;
constexpr int kGzipWindowBits = MAX_WBITS + 16;  // The 16 selects gzip's framing.
constexpr size_t kLargestZlibStep = 1 << 30;     // zlib counts in 32 bits.

// One direction of one algorithm.
class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  // Moves `in` and `out` past what it consumed and produced. `last` says that no input follows
  // `in`. Returns true if a member has just ended, with all of its output produced.
  virtual StatusOr<bool> Step(std::string_view& in, std::span<char>& out, bool last) = 0;
};

class GzipCodec final : public Codec {
 public:
  explicit GzipCodec(bool compress) : compress_(compress) {
    constexpr int kDefaultMemoryLevel = 8;
    HG_CHECK(Z_OK == (compress ? deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits,
                                              kDefaultMemoryLevel, Z_DEFAULT_STRATEGY)
                               : inflateInit2(&stream_, kGzipWindowBits)));
  }
  ~GzipCodec() override { compress_ ? deflateEnd(&stream_) : inflateEnd(&stream_); }

  StatusOr<bool> Step(std::string_view& in, std::span<char>& out, bool last) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = std::min(in.size(), kLargestZlibStep);
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = std::min(out.size(), kLargestZlibStep);
    const int result =
        compress_ ? deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH) : inflate(&stream_, Z_NO_FLUSH);
    in.remove_prefix(reinterpret_cast<const char*>(stream_.next_in) - in.data());
    out = out.subspan(reinterpret_cast<char*>(stream_.next_out) - out.data());
    if (result == Z_OK || result == Z_BUF_ERROR) return false;
    if (result != Z_STREAM_END) {
      return InvalidArgument("bad gzip data: {}",
                             stream_.msg != nullptr ? stream_.msg : zError(result));
    }
    if (!compress_) inflateReset(&stream_);
    return true;
  }

 private:
  const bool compress_;
  z_stream stream_{};
};

class ZstdCodec final : public Codec {
 public:
  explicit ZstdCodec(bool compress)
      : encoder_(compress ? ZSTD_createCCtx() : nullptr),
        decoder_(compress ? nullptr : ZSTD_createDCtx()) {
    HG_CHECK(encoder_ != nullptr || decoder_ != nullptr);
    if (compress) ZSTD_CCtx_setParameter(encoder_, ZSTD_c_checksumFlag, 1);
  }
  ~ZstdCodec() override {
    ZSTD_freeCCtx(encoder_);
    ZSTD_freeDCtx(decoder_);
  }

  StatusOr<bool> Step(std::string_view& in, std::span<char>& out, bool last) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t left =
        encoder_ != nullptr
            ? ZSTD_compressStream2(encoder_, &to, &from, last ? ZSTD_e_end : ZSTD_e_continue)
            : ZSTD_decompressStream(decoder_, &to, &from);
    if (ZSTD_isError(left) != 0)
      return InvalidArgument("bad zstd data: {}", ZSTD_getErrorName(left));
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    return left == 0 && (last || decoder_ != nullptr);
  }

 private:
  ZSTD_CCtx* const encoder_;
  ZSTD_DCtx* const decoder_;
};

// Null for kNone.
std::unique_ptr<Codec> MakeCodec(Compression compression, bool compress) {
  if (compression == Compression::kGzip) return std::make_unique<GzipCodec>(compress);
  if (compression == Compression::kZstd) return std::make_unique<ZstdCodec>(compress);
  return nullptr;
}

Compression CompressionOfSignature(std::string_view start) {
  if (start.starts_with("\x1f\x8b")) return Compression::kGzip;
  // The second is the skippable frame that pzstd starts with.
  const bool zstd = start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18");
  return zstd ? Compression::kZstd : Compression::kNone;
}

class DecompressingSource final : public ByteSource {
 public:
  DecompressingSource(ByteSource& source, Compression compression)
      : source_(source), compression_(compression) {}

  StatusOr<size_t> Read(std::span<char> buffer) override {
    if (raw_.empty()) HG_RETURN_IF_ERROR(Start());
    if (codec_ == nullptr) {
      if (pending_.empty() && !ended_) return source_.Read(buffer);
      const size_t size = pending_.copy(buffer.data(), buffer.size());
      pending_.remove_prefix(size);
      return size;
    }
    std::span<char> room = buffer;
    while (room.size() == buffer.size()) {
      if (pending_.empty()) HG_RETURN_IF_ERROR(Refill());
      const bool starved = pending_.empty();
      if (starved && between_members_) break;
      HG_ASSIGN_OR_RETURN(between_members_, codec_->Step(pending_, room, starved));
      if (starved && !between_members_ && room.size() == buffer.size()) {
        return InvalidArgument("the compressed data is truncated");
      }
    }
    return buffer.size() - room.size();
  }

 private:
  Status Start() {
    raw_.resize(kBufferBytes);
    while (pending_.size() < kSignatureBytes && !ended_) HG_RETURN_IF_ERROR(Refill());
    const bool named = compression_ != Compression::kNone;
    codec_ = MakeCodec(named ? compression_ : CompressionOfSignature(pending_), false);
    return OkStatus();
  }

  // Adds to the pending bytes, which must be at the start of the buffer.
  Status Refill() {
    if (ended_) return OkStatus();
    HG_ASSIGN_OR_RETURN(const size_t size, source_.Read(std::span(raw_).subspan(pending_.size())));
    pending_ = {raw_.data(), pending_.size() + size};
    ended_ = size == 0;
    return OkStatus();
  }

  ByteSource& source_;
  const Compression compression_;
  std::unique_ptr<Codec> codec_;
  Buffer<char> raw_;
  std::string_view pending_;
  bool ended_ = false;
  bool between_members_ = false;
};

class CodecCompressor final : public Compressor {
 public:
  CodecCompressor(Compression compression, Output output)
      : codec_(MakeCodec(compression, true)),
        output_(std::move(output)),
        buffer_(codec_ != nullptr ? kBufferBytes : 0),
        room_(buffer_) {}

  Status Write(std::string_view bytes) override {
    if (codec_ == nullptr) return bytes.empty() ? OkStatus() : output_(bytes);
    while (!bytes.empty()) {
      HG_RETURN_IF_ERROR(codec_->Step(bytes, room_, false).status());
      if (room_.empty()) HG_RETURN_IF_ERROR(Flush());
    }
    return OkStatus();
  }

  Status Finish() override {
    for (bool done = codec_ == nullptr; !done;) {
      std::string_view nothing;
      HG_ASSIGN_OR_RETURN(done, codec_->Step(nothing, room_, true));
      HG_RETURN_IF_ERROR(Flush());
    }
    return OkStatus();
  }

 private:
  Status Flush() {
    const size_t size = buffer_.size() - room_.size();
    room_ = buffer_;
    return size == 0 ? OkStatus() : output_({buffer_.data(), size});
  }

  const std::unique_ptr<Codec> codec_;
  const Output output_;
  Buffer<char> buffer_;
  std::span<char> room_;
};

}  // namespace

std::unique_ptr<ByteSource> Decompress(ByteSource& source, Compression compression) {
  return std::make_unique<DecompressingSource>(source, compression);
}

std::unique_ptr<Compressor> Compressor::Make(Compression compression, Output output) {
  return std::make_unique<CodecCompressor>(compression, std::move(output));
}

}  // namespace hopgraph
