#include "ask/exploration.h"

#include <absl/container/flat_hash_set.h>

#include <numeric>
#include <tuple>

#include "ask/labels.h"
#include "ask/pattern_text.h"
#include "ask/step_token.h"
#include "cluster/cluster.h"

namespace hopgraph::ask {
namespace {

constexpr double kQuickWork = 1'000'000;  // In rows, for all facets and pivots.
constexpr size_t kMostQuickHops = 48;
constexpr size_t kMostFacetValues = 10;
constexpr size_t kLongestFacetValue = 1024;
constexpr size_t kResultsTriedForSorts = 1000;

// The first `count` rows of `size` by `key`, in order.
template <class Key>
std::vector<uint32_t> FirstRows(size_t size, size_t count, Key key) {
  std::vector<uint32_t> rows(size);
  std::iota(rows.begin(), rows.end(), 0);
  const auto end = rows.begin() + static_cast<ptrdiff_t>(std::min(count, size));
  std::ranges::partial_sort(rows, end, {}, key);
  rows.erase(end, rows.end());
  return rows;
}

class Explorer {
 public:
  Explorer(GraphReader& graph, const Summary& summary, Pattern pattern)
      : graph_(graph), summary_(summary), pattern_(std::move(pattern)) {}

  StatusOr<ResultSet> Run(const Question& question) && {
    for (const std::string& token : question.steps) HG_RETURN_IF_ERROR(TakeStep(token));
    if (!question.sort.empty()) {
      HG_ASSIGN_OR_RETURN(const StepToken sort, DecodeStep(question.sort));
      HG_ASSIGN_OR_RETURN(const Hop hop, HopOf(sort));
      pattern_.order = {.property = hop.property};
    }
    if (pattern_.order) {
      set_.sort = TokenOf({pattern_.order->property});
      set_.descending = pattern_.order->descending = question.descending;
    }
    set_.reading = Present(summary_, pattern_);
    HG_ASSIGN_OR_RETURN(auto all, graph_.Table(fmt::format("SELECT DISTINCT ?result {{ {} }}",
                                                           GroupText(summary_, pattern_))));
    results() = std::move(all[0]);
    set_.reading.count = results().size();
    HG_RETURN_IF_ERROR(ReadPage(question.offset, question.limit));
    if (question.explore != Explore::kNothing && !results().empty()) {
      HG_RETURN_IF_ERROR(FindSorts());
      HG_RETURN_IF_ERROR(FindFacetsAndPivots(question.explore == Explore::kAll));
    }
    return std::move(set_);
  }

 private:
  Column& results() { return all_results_["results"]; }
  const Shapes& shapes() const { return pattern_.vertices[pattern_.result].shapes; }

  std::string TokenOf(Hop hop, Term value = {}) const {
    return Encode({summary_.properties[hop.property].iri, hop.forward, OwnedTerm(value)});
  }

  StatusOr<Hop> HopOf(const StepToken& step) const {
    const std::optional<PropertyId> property = summary_.FindProperty(step.predicate);
    if (!property) return NotFound("the graph has no property <{}>", step.predicate);
    return Hop{*property, step.forward};
  }

  // The triple pattern from ?result to ?value, for each of $results.
  std::string ValuesText(Hop hop) const {
    return fmt::format("VALUES ?result {{ $results }} ?result {}<{}> ?value",
                       hop.forward ? "" : "^", summary_.properties[hop.property].iri);
  }

  Status TakeStep(const std::string& token) {
    HG_ASSIGN_OR_RETURN(const StepToken step, DecodeStep(token));
    HG_ASSIGN_OR_RETURN(const Hop hop, HopOf(step));
    const bool is_pivot = !step.value.get().bound();
    std::string description = HopLabel(summary_, hop);
    if (is_pivot) {
      const size_t related = pattern_.AddVertex(summary_.Follow(shapes(), hop).shapes);
      pattern_.AddEdge(std::exchange(pattern_.result, related), hop, related);
      pattern_.order.reset();
    } else {
      Snapshot& snapshot = graph_.snapshot();
      HG_ASSIGN_OR_RETURN(const Column id,
                          snapshot.names().ToIds(graph_.context(), Column::Repeat(step.value, 1),
                                                 snapshot.id_limit()));
      HG_ASSIGN_OR_RETURN(const auto labels, LabelsOf(graph_, summary_, id));
      pattern_.AddCondition(pattern_.result, hop, {.value = step.value, .label = labels[0]});
      description += ": " + labels[0];
    }
    set_.steps.push_back({token, is_pivot, std::move(description)});
    return OkStatus();
  }

  // In the order of storage, which is the same from one request to the next.
  Column FirstResults(size_t count) {
    const Column& all = results();
    return all.Gather(FirstRows(all.size(), count, [&](uint32_t row) { return all[row]; }));
  }

  // The results and their keys. The first statements in order mostly fill the page, and a value
  // index gives those without sorting all results.
  StatusOr<std::vector<Column>> SortedPage(const Pattern::Order& order, uint64_t offset,
                                           uint64_t limit) {
    const uint64_t end = std::min<uint64_t>(offset + limit, results().size());
    HG_ASSIGN_OR_RETURN(const auto first,
                        graph_.Table(fmt::format("SELECT ?result ?value {{ {} ?result <{}> ?value "
                                                 "}} ORDER BY {}(?value) ?result LIMIT {}",
                                                 GroupText(summary_, pattern_),
                                                 summary_.properties[order.property].iri,
                                                 order.descending ? "DESC" : "ASC", 4 * end)));
    absl::flat_hash_set<NodeId> seen;
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < first[0].size() && seen.size() < end; ++row) {
      if (seen.insert(first[0][row].payload).second && seen.size() > offset) rows.push_back(row);
    }
    if (seen.size() == end) return std::vector{first[0].Gather(rows), first[1].Gather(rows)};
    return graph_.Table(fmt::format("{} OFFSET {} LIMIT {}", set_.reading.sparql, offset, limit));
  }

  Status ReadPage(uint64_t offset, uint64_t limit) {
    std::vector<Column> page;
    if (pattern_.order) {
      HG_ASSIGN_OR_RETURN(page, SortedPage(*pattern_.order, offset, limit));
      HG_ASSIGN_OR_RETURN(page[1], graph_.Named(page[1]));
    } else {
      const Column first = FirstResults(offset + limit);
      page.push_back(first.Slice(std::min<size_t>(offset, first.size()), first.size()));
    }
    HG_ASSIGN_OR_RETURN(const Column names, graph_.Named(page[0]));
    HG_ASSIGN_OR_RETURN(auto labels, LabelsOf(graph_, summary_, page[0]));
    for (size_t row = 0; row < names.size(); ++row) {
      set_.results.push_back({OwnedTerm(names[row]), std::move(labels[row])});
      if (pattern_.order && page[1][row].bound()) {
        set_.results.back().sort_value = LocalText(page[1][row]);
      }
    }
    return OkStatus();
  }

  Status FindSorts() {
    const sparql::Parameters some = {{"results", FirstResults(kResultsTriedForSorts)}};
    const bool has_all = results().size() <= kResultsTriedForSorts;
    for (const auto& [hop, reach] : summary_.HopsFrom(shapes())) {
      if (!hop.forward || !summary_.properties[hop.property].is_ordered) continue;
      const std::string select = fmt::format("SELECT ?value {{ {} }} LIMIT 1", ValuesText(hop));
      HG_ASSIGN_OR_RETURN(auto found, graph_.Table(select, some));
      if (found[0].empty() && !has_all) {
        HG_ASSIGN_OR_RETURN(found, graph_.Table(select, all_results_));
      }
      if (!found[0].empty()) set_.sorts.push_back({HopLabel(summary_, hop), TokenOf(hop)});
    }
    return OkStatus();
  }

  // The hops that could give a facet or a pivot, by the rows that counting each takes.
  std::multimap<double, Hop> HopsByWork() {
    const auto size = static_cast<double>(results().size());
    std::multimap<double, Hop> hops;
    for (const auto& [hop, reach] : summary_.HopsFrom(shapes())) {
      const Property& property = summary_.properties[hop.property];
      if (!HoldsNodes(reach.shapes) && (size < 2 || property.variety() > 0.95)) continue;
      const auto statements = static_cast<double>(reach.statements);
      const double rows = std::min(statements, statements * size / summary_.NodesOf(shapes()));
      const double groups =
          std::min(rows, static_cast<double>(hop.forward ? property.objects : property.statements));
      hops.emplace(size + rows + 2 * groups, hop);
    }
    return hops;
  }

  Status FindFacetsAndPivots(bool all) {
    double work = 0;
    size_t counted = 0;
    for (const auto& [rows, hop] : HopsByWork()) {
      set_.more = !all && ((work += rows) > kQuickWork || ++counted > kMostQuickHops);
      if (set_.more) break;
      HG_RETURN_IF_ERROR(CountValues(hop));
    }
    HG_ASSIGN_OR_RETURN(auto labels, LabelsOf(graph_, summary_, facet_values_));
    for (auto label = labels.begin(); ResultSet::Facet & facet : set_.facets) {
      for (Offer& value : facet.values) value.label = std::move(*label++);
    }
    std::ranges::stable_sort(set_.facets, {}, &ResultSet::Facet::label);
    std::ranges::stable_sort(set_.pivots, {}, &Offer::label);
    return OkStatus();
  }

  Status CountValues(Hop hop) {
    GraphReader reader(graph_.context(), graph_.snapshot());  // Its memory goes with it.
    HG_ASSIGN_OR_RETURN(
        const auto groups,
        reader.Table(
            fmt::format("SELECT ?value (COUNT(*) AS ?n) {{ {} }} GROUP BY ?value", ValuesText(hop)),
            all_results_));
    const Column& values = groups[0];
    const Column& counts = groups[1];
    const std::string label = HopLabel(summary_, hop);
    if ((values.kinds() & KindBit(Kind::kNode)) != 0 &&
        !summary_.properties[hop.property].is_type) {
      set_.pivots.push_back({label, values.size(), TokenOf(hop)});
    }
    const std::vector<uint32_t> top = FirstRows(values.size(), kMostFacetValues, [&](uint32_t row) {
      return std::tuple(~CountIn(counts[row]), values[row]);
    });
    // A facet must put some results together, and leave some out.
    if (top.empty() || CountIn(counts[top.front()]) < 2 ||
        CountIn(counts[top.back()]) == results().size()) {
      return OkStatus();
    }
    HG_ASSIGN_OR_RETURN(const Column names, graph_.Named(values.Gather(top)));
    ResultSet::Facet facet{label};
    for (size_t i = 0; i < top.size(); ++i) {
      const Term name = names[i];  // No query can name a blank node.
      if (name.is_blank_name()) continue;
      if (HasText(name.kind) && name.text().value().size() > kLongestFacetValue) continue;
      facet.values.push_back({.count = CountIn(counts[top[i]]), .step = TokenOf(hop, name)});
      facet_values_.AppendCopy(values[top[i]]);
    }
    if (!facet.values.empty()) set_.facets.push_back(std::move(facet));
    return OkStatus();
  }

  GraphReader& graph_;
  const Summary& summary_;
  Pattern pattern_;
  ResultSet set_;
  sparql::Parameters all_results_;
  Column facet_values_;  // Those of all facets, in turn.
};

}  // namespace

StatusOr<ResultSet> ExploreReading(GraphReader& graph, const Summary& summary,
                                   const Reading& reading, const Question& question) {
  HG_ASSIGN_OR_RETURN(ResultSet set, Explorer(graph, summary, reading.pattern).Run(question));
  set.reading.id = reading.shown.id;
  return set;
}

}  // namespace hopgraph::ask
