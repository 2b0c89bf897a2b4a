// SPARQL 1.1 Query and Update, from text to plans.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "base/status.h"
#include "sparql/parameters.h"
#include "sparql/request.h"

namespace hopgraph::sparql {

enum class Allow : uint8_t { kQuery, kUpdate, kEither };

struct ParseOptions {
  Allow allow = Allow::kEither;
  std::string_view base_iri;
  // If either is set, they replace FROM and FROM NAMED, or stand for USING and USING NAMED.
  std::span<const std::string> default_graphs;
  std::span<const std::string> named_graphs;
  // If there are any, each `$name` must be one of them, and each of them must be used.
  const Parameters* parameters = nullptr;
};

// Fails with InvalidArgument, giving line, column and cause, on what is not SPARQL or passes a
// limit of sparql/limits.h. `memory` grows to cover the result, which does not refer to `text`.
StatusOr<Request> Parse(RequestContext& context, std::string_view text, const ParseOptions& options,
                        Reservation& memory);

}  // namespace hopgraph::sparql
