// What Dgraph's gRPC service and its HTTP endpoints have in common.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "base/memory_budget.h"
#include "base/status.h"
#include "coordinator/dql_service.h"

namespace api {
class Operation;
}  // namespace api

namespace hopgraph {

// The Dgraph whose protocol this is. Clients compare it as a semantic version.
inline constexpr std::string_view kDgraphVersion = "v25.0.0+hopgraph";

// Times a request from its construction.
class DgraphLatency {
 public:
  void EndParsing() { parsing_ns_ = total_ns(); }
  uint64_t parsing_ns() const { return parsing_ns_; }
  uint64_t total_ns() const {
    return std::chrono::nanoseconds(RequestContext::Clock::now() - start_).count();
  }

 private:
  const RequestContext::Clock::time_point start_ = RequestContext::Clock::now();
  uint64_t parsing_ns_ = 0;
};

// Charges `memory` with what parsing a request of `bytes` takes, or refuses one that is too large.
Status ReserveForParsing(size_t bytes, Reservation& memory);

// Dgraph's clients retry a transaction on ABORTED and FAILED_PRECONDITION, or on the words of an
// abort. This gives an abort both, and any other error neither.
Status AsDgraphError(const Status& status);

StatusOr<DqlAlteration> AlterationOf(const api::Operation& operation);
// The body of /alter: an Operation in JSON, or else a schema.
StatusOr<DqlAlteration> ParseAlteration(std::string body);

}  // namespace hopgraph
