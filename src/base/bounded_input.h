// Taking in a peer's bytes without trusting it to stop.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "base/byte_stream.h"
#include "base/memory_budget.h"
#include "base/status.h"

namespace hopgraph {

// Passes `source` on, and fails with `too_large` after `limit` bytes.
class BoundedSource final : public ByteSource {
 public:
  BoundedSource(ByteSource& source, size_t limit, const Status& too_large)
      : source_(source), left_(limit), too_large_(too_large) {}

  StatusOr<size_t> Read(std::span<char> buffer) override;

 private:
  ByteSource& source_;
  size_t left_;
  Status too_large_;
};

// Reads to the end. `reservation` grows to cover the result.
StatusOr<std::string> ReadAll(ByteSource& source, Reservation& reservation);

}  // namespace hopgraph
