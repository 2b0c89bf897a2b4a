#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <string_view>
#include <vector>

#include "base/request_context.h"
#include "base/status.h"
#include "sparql/parameters.h"

namespace hopgraph {
class Snapshot;
}

namespace hopgraph::ask {

// Runs the SELECT queries of one question on its snapshot. Nodes come back as ids, and parameters
// may hold those. Not thread-safe.
class GraphReader {
 public:
  using Columns = std::span<const Column* const>;

  GraphReader(RequestContext& context, Snapshot& snapshot)
      : context_(context), snapshot_(snapshot), memory_(context.budget()) {}

  RequestContext& context() const { return context_; }
  Snapshot& snapshot() const { return snapshot_; }

  // Calls `consume` from one thread at a time.
  Status Stream(std::string_view select, const sparql::Parameters& parameters,
                absl::FunctionRef<Status(Columns, size_t rows)> consume);
  // The whole result, which counts against the budget for as long as the reader lives.
  StatusOr<std::vector<Column>> Table(std::string_view select,
                                      const sparql::Parameters& parameters = {});
  // The number of distinct values of `variable` in the group `pattern`.
  StatusOr<uint64_t> CountDistinct(std::string_view variable, std::string_view pattern);
  // As Names::ToNames.
  StatusOr<Column> Named(const Column& terms);

 private:
  StatusOr<size_t> Run(std::string_view select, const sparql::Parameters& parameters,
                       absl::FunctionRef<Status(Columns, size_t rows)> consume);

  RequestContext& context_;
  Snapshot& snapshot_;
  Reservation memory_;
};

// The value of a COUNT.
inline uint64_t CountIn(Term term) { return static_cast<uint64_t>(term.signed_value()); }

}  // namespace hopgraph::ask
