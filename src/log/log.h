#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <limits>
#include <string_view>

#include "base/status.h"
#include "log/record.h"

namespace hopgraph {

// The one order of changes: a chain of groups, each of which takes effect whole or not at all.
// A Log has a place in that chain. One thread at a time may call CatchUp or Append.
class Log {
 public:
  using Visitor = absl::FunctionRef<Status(const LogPosition& end, std::string_view group)>;

  virtual ~Log() = default;

  // Visits the groups from this place to the end of the log, until `visit` fails.
  virtual Status CatchUp(Visitor visit) = 0;
  // Adds a group after catching up, and returns its end once it is durable. After UnknownOutcome it
  // may be in the log; after any other error it never will be.
  virtual StatusOr<LogPosition> Append(std::string_view group) = 0;
  // How many more bytes the log will take before it has to be trimmed. Thread-safe.
  virtual uint64_t Room() const { return std::numeric_limits<uint64_t>::max(); }
};

}  // namespace hopgraph
