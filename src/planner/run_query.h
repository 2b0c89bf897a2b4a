// The engine's entry point: plans a query and runs it.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/request_context.h"
#include "base/status.h"
#include "exec/environment.h"
#include "plan/relation.h"
#include "planner/tablet_map.h"

namespace hopgraph {

class Procedures;

enum class Explain : uint8_t {
  kNo,
  kPlan,     // Describe the plan and run nothing.
  kProfile,  // Run it, then describe it with what each step measured.
};

struct RunOptions {
  Explain explain = Explain::kNo;
  // False runs the clauses as written, with hash joins: the reference that tests compare with.
  bool optimize = true;
  ServiceClient* services = nullptr;  // Without one, SERVICE is refused.
  Procedures* procedures = nullptr;   // Needed by a query that invokes an algorithm.
};

// Receives `count` rows as one column for each output. A node is a kNode if it has an id in the
// snapshot, and otherwise a kName. May be called from several threads at once, unless the query
// sorts or slices its result.
using RowConsumer = absl::FunctionRef<Status(std::span<const Column* const> columns, size_t count)>;

// Returns the description that `options.explain` asks for, or an empty string.
StatusOr<std::string> RunQuery(RequestContext& context, DataSource& data, TabletMap& tablets,
                               const Query& query, const RunOptions& options, RowConsumer consume);

}  // namespace hopgraph
