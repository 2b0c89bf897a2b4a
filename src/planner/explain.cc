#include "planner/explain.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "expr/evaluator.h"
#include "planner/walk.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

template <class Range, class Describe>
std::string Joined(const Range& parts, std::string_view separator, Describe describe) {
  std::vector<std::string> texts;
  texts.reserve(parts.size());
  for (const auto& part : parts) texts.push_back(describe(part));
  return fmt::format("{}", fmt::join(texts, separator));
}

// One line for each kind of step.
class StepText {
 public:
  StepText(const PlanningContext& context, const TabletMap& tablets)
      : context_(context), tablets_(tablets) {}

  std::string operator()(const Match& match) const {
    if (match.search) {
      const std::optional<Expression>& condition = match.search->condition;
      return fmt::format("match by {} {}{}", Text(*match.search), Text(match.pattern),
                         condition ? " where " + Text(*condition) : "");
    }
    if (match.best_first) return "match by value index, best first, " + Text(match.pattern);
    return (match.bounds.empty() ? "match " : "match by value index ") + Text(match.pattern);
  }
  std::string operator()(const Intersection& intersection) const {
    std::string text = (intersection.patterns.size() > 1 ? "intersect " : "match ") +
                       Texts(intersection.patterns, " . ");
    for (const TriplePattern& pattern : intersection.excluded_patterns)
      text += ", but not " + Text(pattern);
    for (const Var term : intersection.excluded_terms) text += ", but not " + Text(term);
    return text;
  }
  std::string operator()(const HashJoin& join) const {
    std::string text = join.shared.empty() ? "product" : "hash join on " + Texts(join.shared);
    if (const auto* values = std::get_if<Values>(&join.table)) {
      text += fmt::format(" with {} values of {}", values->rows, Texts(values->variables));
    } else if (const auto* service = std::get_if<Service>(&join.table)) {
      text += " with service " + Text(service->endpoint);
    }
    return text;
  }
  std::string operator()(const Correlate& correlate) const {
    if (correlate.mode == Correlate::Mode::kMark) return "exists as " + Texts(correlate.results);
    constexpr std::array kNames = {"optional", "exists", "not exists"};
    return kNames[static_cast<size_t>(correlate.mode)];
  }
  std::string operator()(const Branches& fork) const { return fork.overlap ? "pieces" : "union"; }
  std::string operator()(const Closure& closure) const {
    return fmt::format(
        "search from {} to {}, {} steps of", Text(closure.source), Text(closure.target),
        !closure.transitive ? "0 or 1" : (closure.reflexive ? "0 or more" : "1 or more"));
  }
  std::string operator()(const Filter& filter) const { return "filter " + Text(filter.condition); }
  std::string operator()(const Bind& bind) const {
    return fmt::format("bind {} as {}", Text(bind.value), Text(bind.variable));
  }
  std::string operator()(const Group& group) const {
    std::string text = group.keys.empty() ? "aggregate" : "group by " + Texts(group.keys);
    return group.aggregates.empty() ? text : text + ": " + Texts(group.aggregates, ", ");
  }
  std::string operator()(const Invoke& call) const {
    return fmt::format("invoke {} producing {}", call.algorithm, Texts(call.results));
  }
  std::string operator()(const Compact& /*compact*/) const { return "merge equal rows"; }
  std::string operator()(const Project& project) const {
    return "keep " + Texts(project.variables);
  }
  std::string operator()(const Deduplicate& step) const {
    return "distinct " + Texts(step.variables);
  }
  std::string operator()(const Shortlist& shortlist) const {
    return fmt::format("shortlist {} by {}", shortlist.limit, Text(shortlist.key));
  }
  std::string operator()(const TopSort& sort) const {
    return (sort.limit ? fmt::format("top {} by ", *sort.limit) : "sort by ") + Texts(sort.keys);
  }
  std::string operator()(const Slice& slice) const {
    std::string text = slice.limit ? fmt::format("limit {}", *slice.limit) : "all";
    if (slice.offset > 0) text += fmt::format(" after {}", slice.offset);
    return slice.partition.empty() ? text : text + " for each " + Texts(slice.partition);
  }
  std::string operator()(const Hop& hop) const {
    return "hop to " + tablets_.ServerName(hop.server);
  }

 private:
  template <class Range>
  std::string Texts(const Range& parts, std::string_view separator = " ") const {
    return Joined(parts, separator, [&](const auto& part) { return Text(part); });
  }

  const OwnedTerm& Named(const OwnedTerm& term) const {
    if (term.kind() != Kind::kNode) return term;
    const auto found = context_.node_names.find(term.get().payload);
    return found == context_.node_names.end() ? term : found->second;
  }

  std::string Text(Var variable) const {
    const std::string& name = context_.variable_names[variable];
    return name.empty() ? fmt::format("?_{}", variable) : "?" + name;
  }
  std::string Text(const Operand& operand) const {
    if (const Var* variable = std::get_if<Var>(&operand)) return Text(*variable);
    const Term term = Named(std::get<OwnedTerm>(operand)).get();
    return term == Term::Node(kGraphRegistry) ? "is-named-graph" : ToString(term);
  }
  std::string Text(const TriplePattern& pattern) const {
    std::string text = fmt::format("{} {} {}", Text(pattern.subject), Text(pattern.predicate),
                                   Text(pattern.object));
    if (pattern.graph.type == GraphScope::Type::kNamed) text += " in " + Text(pattern.graph.name);
    if (pattern.graph.type == GraphScope::Type::kFacets) {
      text += " with facets " + Text(pattern.graph.name);
    }
    if (pattern.graph.type == GraphScope::Type::kMerged) {
      text += fmt::format(" in {} graphs", pattern.graph.among->size());
    }
    return text;
  }
  std::string Text(Expression expression) const {
    auto name =
        Overloaded{[this](OwnedTerm& constant) { constant = Named(constant); }, [](auto&) {}};
    Walk(expression, name);
    return ToString(expression, context_.variable_names);
  }
  std::string Text(const Aggregate& aggregate) const {
    constexpr std::array kNames = {"COUNT", "SUM", "AVG", "MIN", "MAX", "SAMPLE", "GROUP_CONCAT"};
    const bool all = aggregate.whole_row || aggregate.arguments.empty();
    return fmt::format("{}({}{}) as {}", kNames[static_cast<size_t>(aggregate.op)],
                       aggregate.distinct ? "DISTINCT " : "",
                       all ? "*" : Texts(aggregate.arguments), Text(aggregate.result));
  }
  static std::string Text(const IndexSearch& search) {
    if (const auto* nearest = std::get_if<NearestQuery>(&search.query)) {
      return fmt::format("hnsw index, nearest {}", nearest->count);
    }
    return fmt::format("{} index", NameOf(std::get<TokenQuery>(search.query).tokenizer));
  }
  std::string Text(const SortKey& key) const {
    if (key.descending) return fmt::format("DESC({})", Text(key.variable));
    return Text(key.variable) + (key.unbound_last ? " (unbound last)" : "");
  }

  const PlanningContext& context_;
  const TabletMap& tablets_;
};

void AppendSteps(const Pipeline& pipeline, const StepText& describe, Profile* profile, size_t depth,
                 std::string& out) {
  for (const Step& step : pipeline.steps) {
    out += fmt::format("{:>10.9g}", std::ceil(step.estimated_rows));
    std::string text = std::visit(describe, step.action);
    if (profile != nullptr) {
      const StepMetrics& metrics = (*profile)[step.id];
      out += fmt::format(" {:>10} {:>9.3f}", metrics.rows.load(),
                         static_cast<double>(metrics.nanoseconds) / 1e6);
      if (metrics.scans > 0) text += " (scanned: the index could not answer)";
      if (const uint64_t bytes = metrics.bytes_spilled)
        text += fmt::format(" (spilled {} bytes)", bytes);
      if (std::holds_alternative<Hop>(step.action)) {
        text += fmt::format(" (calls {}, bytes sent {}, received {})", metrics.calls.load(),
                            metrics.bytes_sent.load(), metrics.bytes_received.load());
      }
    }
    out += fmt::format("  {:{}}{}\n", "", 2 * depth, text);
    const size_t margin = out.find("step") + 2 * depth;
    bool first = true;
    ForEachNested(step, [&](const Pipeline& nested) {
      if (!std::exchange(first, false)) out += fmt::format("{:{}}or\n", "", margin);
      AppendSteps(nested, describe, profile, depth + 1, out);
    });
  }
}

}  // namespace

std::string DescribeStep(const Step& step, const PlanningContext& context,
                         const TabletMap& tablets) {
  return std::visit(StepText(context, tablets), step.action);
}

std::string DescribePlan(const Pipeline& pipeline, const PlanningContext& context,
                         const TabletMap& tablets, Profile* profile) {
  std::string out =
      profile != nullptr ? " estimated       rows        ms  step\n" : " estimated  step\n";
  AppendSteps(pipeline, StepText(context, tablets), profile, 0, out);
  return out;
}

}  // namespace hopgraph
