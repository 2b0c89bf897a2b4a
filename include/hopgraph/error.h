#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace hopgraph::client {

// The numbers are gRPC's. After any but kUnknownOutcome, the call has written nothing.
enum class Code : uint8_t {
  kCancelled = 1,
  kUnknownOutcome = 2,  // A write may have taken effect. Look before you send it again.
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kAlreadyExists = 6,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kAborted = 10,  // The transaction is over. Running all of it again is safe.
  kOutOfRange = 11,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,  // No server could take the call. Sending it again is safe.
  kDataLoss = 15,
  kUnauthenticated = 16,
};

// What the client's calls throw.
class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  Code code() const { return code_; }

 private:
  Code code_;
};

}  // namespace hopgraph::client
