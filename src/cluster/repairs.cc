#include "cluster/repairs.h"

#include <functional>
#include <tuple>

namespace hopgraph {
namespace {

// The first holder for which `test` holds, or 0.
template <class Test>
ServerId FindHolder(const Layout& layout, const Layout::Piece& piece, Test test) {
  for (const ServerId holder : piece.holders) {
    if (std::invoke(test, layout.nodes.at(holder))) return holder;
  }
  return 0;
}

// The lightest of the nodes that add most zones, or 0.
ServerId ChooseTarget(const Layout& layout, const Layout::Piece& piece, ServerId replaces) {
  ServerId best = 0;
  const auto rank = [&](ServerId id) {
    return std::tuple(layout.ZonesOf(piece, id, replaces), -layout.nodes.at(id).weight);
  };
  for (const auto& [id, node] : layout.nodes) {
    if (!node.takes_pieces() || piece.IsOn(id)) continue;
    if (best == 0 || rank(id) > rank(best)) best = id;
  }
  return best != 0 && layout.MayCopy(piece, best) ? best : 0;
}

void RepairPiece(Layout& layout, Layout::Piece& piece) {
  using Node = Layout::Node;
  const ServerId copying_to = piece.placed.copy.to;
  if (copying_to != 0) {
    const Node& target = layout.nodes.at(copying_to);
    if (target.absent || target.leaving()) return layout.CancelCopy(piece);
    if (piece.copied) return layout.FinishCopy(piece);
  }
  const ServerId useless =
      FindHolder(layout, piece, [](const Node& node) { return node.lost || node.damaged; });
  const ServerId sound =
      FindHolder(layout, piece, [](const Node& node) { return node.sound() && !node.lost; });
  if (useless != 0 && sound != 0) return layout.RemoveHolder(piece, useless);
  if (copying_to != 0) return;

  const ServerId leaving = FindHolder(layout, piece, &Node::leaving);
  const auto staying = static_cast<size_t>(std::ranges::count_if(
      piece.holders, [&](ServerId holder) { return !layout.nodes.at(holder).leaving(); }));
  if (staying < layout.replicas) {
    const ServerId target = ChooseTarget(layout, piece, leaving);
    if (target != 0) layout.StartCopy(piece, target, leaving);
  } else if (piece.holders.size() > layout.replicas) {
    const ServerId spare = layout.MostSpare(piece, 0);
    const bool safe = std::ranges::any_of(piece.holders, [&](ServerId holder) {
      return holder != spare && layout.nodes.at(holder).takes_pieces();
    });
    if (safe) layout.RemoveHolder(piece, spare);
  } else if (const size_t zones = layout.ZonesOf(piece); zones < piece.holders.size()) {
    const ServerId target = ChooseTarget(layout, piece, 0);
    if (target == 0 || layout.ZonesOf(piece, target) == zones) return;
    layout.StartCopy(piece, target, layout.MostSpare(piece, target));
  }
}

}  // namespace

void PlanRepairs(Layout& layout) {
  for (Layout::Piece& piece : layout.pieces) RepairPiece(layout, piece);
}

void PlanSplits(Layout& layout, uint64_t limit) {
  for (Layout::Piece& piece : layout.pieces) {
    if (piece.busy() || piece.size.statements <= limit || piece.size.middle == 0) continue;
    layout.Split(piece, piece.size.middle);
  }
}

}  // namespace hopgraph
