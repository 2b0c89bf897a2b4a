#include "dql_read/branches.h"

#include <algorithm>

namespace hopgraph::dql {
namespace {

// Calls visit(branch, row of the target) for each edge. `branches` ranks those of the sources.
template <class Visit>
void ForEachEdge(Level& level, std::span<const uint32_t> branches, Visit visit) {
  for (size_t index = 0; index < level.outputs.size(); ++index) {
    Output& edges = level.outputs[index];
    if (edges.type != Output::Type::kEdges) continue;
    for (size_t row = 0; row < branches.size(); ++row) {
      const uint64_t branch = branches[row] * level.outputs.size() + index;
      for (uint32_t entry = edges.lists.begin(row); entry < edges.lists.end(row); ++entry) {
        if (edges.rows[entry] != kNoRow) visit(branch, edges.rows[entry]);
      }
    }
  }
}

void AppendCopiesWithoutEdges(std::span<const uint32_t> rows, Level& level) {
  for (const uint32_t row : rows) level.nodes.push_back(level.nodes[row]);
  for (Output& output : level.outputs) {
    Lists& lists = output.lists;
    for (const uint32_t row : rows) {
      for (uint32_t entry = lists.begin(row); entry < lists.end(row); ++entry) {
        if (lists.values.kind(entry) == Kind::kNode) continue;
        if (!lists.facets.empty()) lists.facets.Append(lists.facets[entry]);
        lists.values.Append(lists.values[entry]);
        if (output.type == Output::Type::kEdges) output.rows.push_back(kNoRow);
      }
      lists.offsets.push_back(static_cast<uint32_t>(lists.values.size()));
    }
  }
}

}  // namespace

void ShowEdgesOnce(std::span<Level* const> levels) {
  const auto branches_out = [](const Level* level) {
    return std::ranges::count(level->outputs, Output::Type::kEdges, &Output::type) > 1;
  };
  if (std::ranges::none_of(levels, branches_out)) return;
  Buffer<uint32_t> branches(levels[0]->nodes.size(), 0);
  for (size_t depth = 1; depth < levels.size(); ++depth) {
    Level& next = *levels[depth];
    Buffer<uint64_t> first(next.nodes.size(), UINT64_MAX);
    ForEachEdge(*levels[depth - 1], branches,
                [&](uint64_t branch, uint32_t row) { first[row] = std::min(first[row], branch); });
    Selection copied;
    Buffer<uint32_t> copies(next.nodes.size(), kNoRow);
    ForEachEdge(*levels[depth - 1], branches, [&](uint64_t branch, uint32_t& row) {
      if (branch == first[row]) return;
      if (copies[row] == kNoRow) {
        copies[row] = static_cast<uint32_t>(next.nodes.size() + copied.size());
        copied.push_back(row);
      }
      row = copies[row];
    });
    AppendCopiesWithoutEdges(copied, next);
    branches = FrontierOf(Column(Kind::kNode, std::move(first))).rows;
  }
}

}  // namespace hopgraph::dql
