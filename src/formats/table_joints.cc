#include "formats/table_joints.h"

#include <algorithm>

#include "formats/table_layout.h"

namespace hopgraph {

void TableJoints::Add(std::string_view document_name, const TableLayout& layout) {
  (layout.object ? ends_ : nodes_).try_emplace(layout.subject.iri_start, document_name);
  if (layout.object) ends_.try_emplace(layout.object->iri_start, document_name);
}

StatusOr<std::string> TableJoints::Doubt() const {
  const auto has_edges = [this](const auto& type) { return ends_.contains(type.first); };
  const auto has_nodes = [this](const auto& type) { return nodes_.contains(type.first); };
  const auto nodes = std::ranges::find_if_not(nodes_, has_edges);
  const auto ends = std::ranges::find_if_not(ends_, has_nodes);
  if (nodes == nodes_.end() || ends == ends_.end()) return std::string();
  std::string doubt = fmt::format(
      "the edges of {} join nodes <{}ID>, but the nodes of {} are <{}ID>, so they do not meet",
      ends->second, ends->first, nodes->second, nodes->first);
  if (std::ranges::any_of(nodes_, has_edges)) return doubt;
  return InvalidArgument("{}; give them one node type, or load them one by one if that is meant",
                         doubt);
}

}  // namespace hopgraph
