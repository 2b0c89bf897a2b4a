// Answers keywords from the graph's own labels, types and statistics. docs/ask.md describes it.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/request_context.h"
#include "base/status.h"
#include "term/text_arena.h"

namespace hopgraph {
class Cluster;
}

namespace hopgraph::ask {

class SummaryCache;

// How many facets and pivots to count. The numbers are those of proto/ask.proto.
enum class Explore : uint8_t { kQuick, kNothing, kAll };

// `reading`, `steps` and `sort` come from an earlier answer.
struct Question {
  std::string words;
  std::string reading;
  std::vector<std::string> steps;
  std::string sort;
  bool descending = false;
  uint64_t limit = 20;
  uint64_t offset = 0;
  Explore explore = Explore::kQuick;
};

struct Interpretation {
  std::string id;
  std::string description;
  std::string sparql;
  uint64_t count = 0;
  double score = 0;
};

// A facet's value or a pivot, and the number of results after that step.
struct Offer {
  std::string label;
  uint64_t count = 0;
  std::string step;
};

// One interpretation after its steps.
struct ResultSet {
  struct Step {
    std::string token;
    bool is_pivot = false;
    std::string description;
  };
  struct Result {
    OwnedTerm term;
    std::string label;
    std::optional<std::string> sort_value;
  };
  struct Facet {
    std::string label;
    std::vector<Offer> values;
  };
  struct Order {
    std::string label;
    std::string token;
  };

  Interpretation reading;
  std::vector<Step> steps;
  std::string sort;
  bool descending = false;
  std::vector<Result> results;
  std::vector<Facet> facets;
  std::vector<Order> sorts;
  std::vector<Offer> pivots;
  bool more = false;  // Explore::kAll would count further facets and pivots.
};

struct Findings {
  std::string words;
  std::vector<std::string> ignored;
  std::vector<Interpretation> interpretations;
  std::optional<ResultSet> selection;
};

// Reads one snapshot of `cluster`. `audience` is called once that is taken, and must be the same
// only for callers who may read the same predicates. Fails with InvalidArgument on a malformed
// question, and with NotFound if its reading or the property of a step is gone.
StatusOr<Findings> Ask(RequestContext& context, Cluster& cluster, SummaryCache& summaries,
                       absl::FunctionRef<std::string()> audience, const Question& question);

}  // namespace hopgraph::ask
