#include "channel/gzip_messages.h"

#include <fmt/core.h>
#include <zlib.h>

#include <cstring>
#include <memory>

#include "base/status.h"

namespace hopgraph {
namespace {

// The least that any server accepts without compression.
constexpr uint32_t kMostInflatedBytes = uint32_t{64} << 20;

// Only a reader can see how a buffer was sent.
struct CompressionReader : grpc::ProtoBufferReader {
  using ProtoBufferReader::ProtoBufferReader;
  bool IsGzipped() {
    return status().ok() && reader()->buffer_in->data.raw.compression == GRPC_COMPRESS_GZIP;
  }
};

// Whether `packed` is one whole gzip member of exactly this size. Protobuf's GzipInputStream would
// take one that is cut short for a shorter message.
bool Inflate(const grpc::Slice& packed, uint8_t* plain, uint32_t size) {
  constexpr int kGzipWindowBits = MAX_WBITS + 16;
  z_stream stream{};
  HG_CHECK(inflateInit2(&stream, kGzipWindowBits) == Z_OK);
  stream.next_in = const_cast<uint8_t*>(packed.begin());
  stream.avail_in = packed.size();
  stream.next_out = plain;
  stream.avail_out = size;
  const bool ended = inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  return ended && stream.avail_in == 0 && stream.avail_out == 0;
}

}  // namespace

grpc::Status ParseGzipped(const grpc::Slice& packed, google::protobuf::MessageLite* message) {
  // A member ends with the size of its content.
  uint32_t size = 0;
  if (packed.size() > sizeof size) std::memcpy(&size, packed.end() - sizeof size, sizeof size);
  if (size > kMostInflatedBytes) {
    return {
        grpc::RESOURCE_EXHAUSTED,
        fmt::format("a compressed message says that it grows to {} MiB, and the limit is {} MiB",
                    size >> 20, kMostInflatedBytes >> 20)};
  }
  const auto plain = std::make_unique_for_overwrite<uint8_t[]>(size);
  if (Inflate(packed, plain.get(), size) &&
      message->ParseFromArray(plain.get(), static_cast<int>(size))) {
    return grpc::Status::OK;
  }
  return {grpc::INTERNAL, "a compressed message is not a whole " + message->GetTypeName()};
}

grpc::Status ParseMessage(grpc::ByteBuffer* buffer, google::protobuf::MessageLite* message) {
  if (buffer == nullptr || !CompressionReader(buffer).IsGzipped()) {
    return grpc::GenericDeserialize<grpc::ProtoBufferReader, void>(buffer, message);
  }
  grpc::Slice packed;
  if (grpc::Status joined = buffer->DumpToSingleSlice(&packed); !joined.ok()) return joined;
  buffer->Clear();
  return ParseGzipped(packed, message);
}

}  // namespace hopgraph
