// The limits of the public interfaces. docs/http.md lists them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace hopgraph::limits {

inline constexpr size_t kConnections = 1024;
inline constexpr size_t kRunningRequests = 512;
// The request line, which holds a GET's query, and the header fields together.
inline constexpr size_t kHeadBytes = size_t{1} << 20;
inline constexpr size_t kHeaderFields = 256;
inline constexpr size_t kParameters = 10'000;
// The text of a query or update, after any decompression.
inline constexpr size_t kRequestBytes = size_t{128} << 20;
inline constexpr size_t kLoginBytes = size_t{4} << 10;
inline constexpr size_t kGrpcMessageBytes = size_t{256} << 20;
// gRPC may hold a quarter of the memory budget, or this, in messages that are on their way in.
inline constexpr size_t kLeastGrpcBufferBytes = size_t{128} << 20;
// From the first byte of a request's head to its last.
inline constexpr std::chrono::seconds kHeadTime{10};
// How long a peer may neither send nor take a byte. For clients, --client-timeout replaces it.
inline constexpr std::chrono::seconds kSilence{60};
// A client that is slower uses that time up bit by bit.
inline constexpr int64_t kLeastBytesPerSecond = 1024;

inline constexpr size_t kServiceAnswerBytes = size_t{256} << 20;
inline constexpr size_t kLoadedDocumentBytes = size_t{4} << 30;
inline constexpr int kRedirects = 5;
inline constexpr std::chrono::seconds kConnectTime{10};

}  // namespace hopgraph::limits
