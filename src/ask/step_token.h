// Facets, pivots and sorts as clients hold them. A token is not signed: it says no more than a
// query could, and is checked as one is.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "term/text_arena.h"

namespace hopgraph::ask {

struct StepToken {
  std::string predicate;  // Its IRI.
  bool forward = true;
  OwnedTerm value;  // Of a facet: an IRI or a literal. Otherwise unbound.
};

// Safe in a URL as it is.
std::string Encode(const StepToken& step);
// Fails with InvalidArgument unless the parts of the token can be written in SPARQL.
StatusOr<StepToken> DecodeStep(std::string_view token);

}  // namespace hopgraph::ask
