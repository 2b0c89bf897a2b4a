#include "ask/labels.h"

#include <tuple>

#include "base/text.h"
#include "index/words.h"

namespace hopgraph::ask {
namespace {

constexpr size_t kLongestLabel = 200;
constexpr size_t kMostLenders = 4;

// `pattern` binds ?p and ?text for each ?node.
Status AddTexts(GraphReader& graph, const Summary& summary, Column nodes, std::string_view pattern,
                NodeTexts& texts) {
  if (nodes.empty()) return OkStatus();
  absl::flat_hash_map<NodeId, const Property*> with_text;
  for (const Property& property : summary.properties) {
    if (property.has_text) with_text[property.node] = &property;
  }
  HG_ASSIGN_OR_RETURN(
      const auto table,
      graph.Table(fmt::format("SELECT DISTINCT ?node ?p ?text {{ VALUES ?node {{ $nodes }} {} "
                              "FILTER isLiteral(?text) }}",
                              pattern),
                  {{"nodes", std::move(nodes)}}));
  for (size_t row = 0; row < table[0].size(); ++row) {
    const auto property = with_text.find(table[1][row].payload);
    if (property == with_text.end() || !IsText(table[2][row])) continue;
    texts[table[0][row].payload].push_back({property->second, OwnedTerm(table[2][row])});
  }
  for (auto& [node, list] : texts) {
    std::ranges::sort(list, {}, [&](const NodeText& each) {
      const std::string_view tag = each.text.get().text().annotation();
      return std::tuple(-each.property->label_quality, each.property,
                        !tag.empty() && tag != summary.language, each.text.get());
    });
  }
  return OkStatus();
}

Column NodesWithoutText(const Column& terms, const NodeTexts& texts) {
  Column nodes;
  for (size_t row = 0; row < terms.size(); ++row) {
    const Term term = terms[row];
    if (term.kind == Kind::kNode && !texts.contains(term.payload)) nodes.Append(term);
  }
  return nodes;
}

bool IsPartOfName(const NodeText& text) {
  return text.property->is_naming() && !text.property->is_full_name();
}

std::string LabelFrom(const std::vector<NodeText>& texts) {
  std::map<std::string_view, std::string_view> parts;  // By predicate.
  for (const NodeText& text : texts) {
    if (!parts.empty() && !(IsPartOfName(texts[0]) && IsPartOfName(text))) continue;
    parts.try_emplace(text.property->iri, text.text.get().text().value());
  }
  std::string label;
  for (const auto& [iri, part] : parts) label.append(label.empty() ? "" : " ").append(part);
  return label;
}

std::string Shortened(std::string label) {
  if (label.size() <= kLongestLabel) return label;
  return std::string(Utf8Prefix(label, kLongestLabel)) + "…";
}

}  // namespace

StatusOr<NodeTexts> TextsOf(GraphReader& graph, const Summary& summary, const Column& terms) {
  NodeTexts texts;
  HG_RETURN_IF_ERROR(
      AddTexts(graph, summary, NodesWithoutText(terms, texts), "?node ?p ?text", texts));
  return texts;
}

StatusOr<std::vector<std::string>> LabelsOf(GraphReader& graph, const Summary& summary,
                                            const Column& terms) {
  HG_ASSIGN_OR_RETURN(NodeTexts texts, TextsOf(graph, summary, terms));
  size_t lenders = 0;
  for (const Property& property : summary.properties) {
    if (!HoldsNodes(property.object_shapes) || property.variety() < 1) continue;
    if (++lenders > kMostLenders) break;
    const std::string owned = fmt::format("?owner <{}> ?node ; ?p ?text", property.iri);
    HG_RETURN_IF_ERROR(AddTexts(graph, summary, NodesWithoutText(terms, texts), owned, texts));
  }
  HG_ASSIGN_OR_RETURN(const Column names, graph.Named(terms));
  std::vector<std::string> labels;
  for (size_t row = 0; row < terms.size(); ++row) {
    const auto own = terms.kind(row) == Kind::kNode ? texts.find(terms[row].payload) : texts.end();
    labels.push_back(
        Shortened(own == texts.end() ? LocalText(names[row]) : LabelFrom(own->second)));
  }
  return labels;
}

}  // namespace hopgraph::ask
