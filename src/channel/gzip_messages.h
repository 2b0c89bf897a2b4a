// gRPC puts no bound on what a compressed message grows to. So the public server turns its
// decompression off, and every generated service includes this file, which does it instead.
#pragma once

#include <grpcpp/impl/codegen/proto_utils.h>

#include <type_traits>

namespace hopgraph {

// Fails at once with RESOURCE_EXHAUSTED if `packed` would grow past the limit in docs/http.md.
grpc::Status ParseGzipped(const grpc::Slice& packed, google::protobuf::MessageLite* message);
// Empties `buffer`, which may be gzipped.
grpc::Status ParseMessage(grpc::ByteBuffer* buffer, google::protobuf::MessageLite* message);

}  // namespace hopgraph

namespace grpc {

// Repeats the head of gRPC's own specialisation, over which the constraint gives it precedence.
template <class T>
  requires std::is_class_v<T>
class SerializationTraits<
    T, typename std::enable_if<std::is_base_of<protobuf::MessageLite, T>::value>::type> {
 public:
  static Status Serialize(const protobuf::MessageLite& message, ByteBuffer* buffer,
                          bool* owns_buffer) {
    return GenericSerialize<ProtoBufferWriter, T>(message, buffer, owns_buffer);
  }
  static Status Deserialize(ByteBuffer* buffer, protobuf::MessageLite* message) {
    return hopgraph::ParseMessage(buffer, message);
  }
};

}  // namespace grpc
