#include "planner/index_searches.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <map>

#include "catalog/schema.h"
#include "expr/search_functions.h"
#include "plan/functions.h"
#include "planner/cardinality.h"
#include "planner/scope.h"

namespace hopgraph {
namespace {

// Statistics say nothing of where geometries lie, and may not know a new index yet.
constexpr double kGuessedSearchShare = 0.01;
// A scan of fewer vectors is about as fast as a graph, and exact.
constexpr uint64_t kFewestVectorsForGraph = 1000;
constexpr uint32_t kWidestGraphSearch = 10'000;

// The tablet of a pattern from one variable to another in the default graph, if it has a schema.
const TabletInfo* SearchableTablet(const Clause& clause, const PlanningContext& context) {
  const auto* pattern = std::get_if<TriplePattern>(&clause);
  if (pattern == nullptr || pattern->graph.type != GraphScope::Type::kDefault ||
      !std::holds_alternative<Var>(pattern->subject) ||
      !std::holds_alternative<Var>(pattern->object) || pattern->subject == pattern->object) {
    return nullptr;
  }
  const TabletInfo* tablet = context.TabletOf(pattern->predicate);
  return tablet != nullptr && tablet->schema != nullptr ? tablet : nullptr;
}

Var ObjectOf(const Clause& pattern) {
  return std::get<Var>(std::get<TriplePattern>(pattern).object);
}

bool HasIndexesFor(const TokenQuery& query, const PredicateSchema& schema) {
  return schema.Index(query.tokenizer) != nullptr &&
         std::ranges::all_of(query.parts,
                             [&](const auto& part) { return HasIndexesFor(part, schema); });
}

double ShareOfTokens(const TokenQuery& query, const TabletStatistics& statistics) {
  const FamilyStatistics& lists = statistics[TokenFamily(query.tokenizer)];
  const auto subjects = static_cast<double>(statistics[Family::kForward].keys);
  if (!query.last_tokens.empty() || lists.keys == 0 || subjects == 0) return kGuessedSearchShare;
  std::vector<double> shares;
  for (size_t i = 0; i < query.tokens.size(); ++i) {
    shares.push_back(ListSize(lists, query.tokens[i]) / subjects);
  }
  for (const TokenQuery& part : query.parts) shares.push_back(ShareOfTokens(part, statistics));
  // A result is in one of the lists that remain without the `needed` - 1 longest.
  std::ranges::sort(shares);
  double share = 0;
  for (size_t i = 0; i + query.needed <= shares.size(); ++i) share += shares[i];
  return std::min(share, 1.0);
}

GraphOptions GraphOptionsOf(const IndexSchema& index) {
  const auto text = [&](std::string_view name) {
    for (const auto& [key, value] : index.options) {
      if (key == name) return value;
    }
    return std::string();
  };
  const auto number = [&](std::string_view name, uint32_t otherwise) {
    uint32_t value = 0;
    if (!absl::SimpleAtoi(text(name), &value)) value = otherwise;
    return std::clamp<uint32_t>(value, 1, kWidestGraphSearch);
  };
  const uint32_t levels = number("maxLevels", number("exponent", 3));
  return {FindMetric(text("metric")).value_or(Metric::kEuclidean),
          number("efConstruction", 50 * levels), number("efSearch", 30 * levels)};
}

bool TestsThatBound(const Clause& clause, Var variable) {
  const auto* filter = std::get_if<Filter>(&clause);
  return filter != nullptr && filter->condition.op == Op::kBound && Mentioned(clause).Has(variable);
}

// How many of the rows with the lowest `distance` the clauses can use.
std::optional<uint64_t> NearestRowsWanted(std::span<const Clause> clauses, Var distance) {
  bool sorted = false;
  for (const Clause& clause : clauses) {
    if (TestsThatBound(clause, distance)) continue;
    if (const auto* sort = std::get_if<Sort>(&clause)) {
      sorted =
          !sort->keys.empty() && sort->keys[0].variable == distance && !sort->keys[0].descending;
      if (!sorted) break;
    } else if (const auto* project = std::get_if<Project>(&clause)) {
      if (!sorted && std::ranges::count(project->variables, distance) == 0) break;
    } else {
      const auto* slice = std::get_if<Slice>(&clause);
      if (!sorted || slice == nullptr || !slice->limit || !slice->partition.empty()) break;
      return slice->offset + std::min(*slice->limit, UINT64_MAX - slice->offset);
    }
  }
  return std::nullopt;
}

}  // namespace

void InlineConversions(std::vector<Clause>& clauses) {
  std::map<Var, const Expression*> conversions;
  VarSet objects;  // Of the patterns so far, which nothing can bind to another term.
  for (Clause& clause : clauses) {
    if (IsModifier(clause)) return;
    if (const auto* pattern = std::get_if<TriplePattern>(&clause)) {
      if (std::holds_alternative<Var>(pattern->object)) objects.Add(ObjectOf(clause));
    } else if (const auto* bind = std::get_if<Bind>(&clause)) {
      const std::optional<Var> source = AsConversion(bind->value);
      if (source && objects.Has(*source)) conversions[bind->variable] = &bind->value;
    } else if (auto* filter = std::get_if<Filter>(&clause);
               filter != nullptr && !conversions.empty()) {
      Expression& call = filter->condition;
      if (call.op != Op::kCall ||
          !call.constant.get().text().value().starts_with(function::kPrefix) ||
          call.arguments.empty() || call.arguments[0].op != Op::kVariable) {
        continue;
      }
      const auto found = conversions.find(call.arguments[0].variable);
      if (found != conversions.end()) call.arguments[0] = *found->second;
    }
  }
}

std::optional<PlannedSearch> PlanSearch(const Clause& clause,
                                        std::span<const Expression* const> conditions,
                                        const PlanningContext& context) {
  const TabletInfo* tablet = SearchableTablet(clause, context);
  if (tablet == nullptr || tablet->schema->indexes.empty()) return std::nullopt;
  PlannedSearch plan{.search = {.tokens_suffice = true}};
  TokenQuery all;
  Expression conjunction{.op = Op::kAnd};
  for (size_t i = 0; i < conditions.size(); ++i) {
    if (!Mentioned(*conditions[i]).Has(ObjectOf(clause))) continue;
    std::optional<IndexedCondition> indexed = AsIndexedCondition(*conditions[i]);
    if (!indexed || !HasIndexesFor(indexed->tokens, *tablet->schema)) continue;
    plan.served.push_back(i);
    plan.share = std::min(plan.share, ShareOfTokens(indexed->tokens, *tablet->statistics));
    plan.search.tokens_suffice &= indexed->tokens_suffice;
    conjunction.arguments.push_back(*conditions[i]);
    all.tokenizer = indexed->tokens.tokenizer;
    all.parts.push_back(std::move(indexed->tokens));
  }
  if (plan.served.empty()) return std::nullopt;
  all.needed = all.parts.size();
  plan.search.condition = std::move(all.needed == 1 ? conjunction.arguments[0] : conjunction);
  plan.search.query = std::move(all);
  return plan;
}

std::optional<IndexSearch> PlanNearest(std::span<const Clause> clauses,
                                       const PlanningContext& context) {
  const TabletInfo* tablet = clauses.size() > 3 ? SearchableTablet(clauses[0], context) : nullptr;
  const IndexSchema* index = tablet != nullptr ? tablet->schema->Index(Tokenizer::kHnsw) : nullptr;
  if (index == nullptr ||
      (*tablet->statistics)[Family::kForward].entries < kFewestVectorsForGraph) {
    return std::nullopt;
  }
  Var vector = ObjectOf(clauses[0]);
  clauses = clauses.subspan(1);
  const Bind* bind = std::get_if<Bind>(clauses.data());
  if (bind != nullptr && AsConversion(bind->value) == vector &&
      TestsThatBound(clauses[1], bind->variable)) {
    vector = bind->variable;
    clauses = clauses.subspan(2);
    bind = std::get_if<Bind>(clauses.data());
  }
  if (bind == nullptr) return std::nullopt;
  std::optional<DistanceToConstant> distance = AsDistanceToConstant(bind->value);
  const std::optional<uint64_t> count = NearestRowsWanted(clauses.subspan(1), bind->variable);
  const GraphOptions options = GraphOptionsOf(*index);
  if (!distance || !count || distance->variable != vector || distance->metric != options.metric) {
    return std::nullopt;
  }
  return IndexSearch{NearestQuery{options, std::move(distance->target), *count}};
}

}  // namespace hopgraph
