#include "cluster/orders.h"

#include "dictionary/name_pages.h"

namespace hopgraph {
namespace {

StatusOr<std::vector<Layout::Piece*>> OrderedPieces(Layout& layout, Namespace space,
                                                    const Order& order) {
  std::vector<Layout::Piece*> pieces;
  for (Layout::Piece& piece : layout.pieces) {
    if (piece.placed.tablet != TabletId{space, order.predicate}) continue;
    if (!order.subject || piece.placed.subjects.Contains(*order.subject)) pieces.push_back(&piece);
  }
  if (pieces.empty()) return InvalidArgument("nothing has been written to that predicate");
  return pieces;
}

Status CheckKnown(const Layout& layout, ServerId node) {
  return layout.nodes.contains(node) ? OkStatus() : InvalidArgument("there is no node {}", node);
}

}  // namespace

StatusOr<bool> PlanMove(Layout& layout, Namespace space, const Order& order) {
  const ServerId to = order.node;
  HG_RETURN_IF_ERROR(CheckKnown(layout, to));
  HG_ASSIGN_OR_RETURN(std::vector<Layout::Piece*> pieces, OrderedPieces(layout, space, order));
  const size_t there = std::erase_if(pieces, [&](const auto* piece) { return piece->IsOn(to); });
  if (order.from != 0) {
    std::erase_if(pieces, [&](const auto* piece) { return !piece->IsOn(order.from); });
    if (pieces.empty() && there == 0) {
      return InvalidArgument("node {} holds no copy of that to move", order.from);
    }
  }
  if (pieces.empty()) return true;
  const Layout::Node& target = layout.nodes.at(to);
  if (target.absent || target.leaving()) {
    return FailedPrecondition("node {} is {}", to, target.up ? "giving up its pieces" : "down");
  }
  if (!target.up) return false;  // A busy node may miss a survey.
  for (Layout::Piece* piece : pieces) {
    const auto absent = [&](ServerId id) { return layout.nodes.at(id).absent; };
    if (std::ranges::all_of(piece->holders, absent)) {
      return FailedPrecondition("every node that holds the piece is down");
    }
    if (!layout.MayCopy(*piece, to)) continue;
    const ServerId from = order.from != 0 ? order.from : layout.MostSpare(*piece, to);
    if (layout.ZonesOf(*piece, to, from) < layout.ZonesOf(*piece)) {
      return FailedPrecondition(
          "moving from node {} to node {} would leave the copies in fewer zones", from, to);
    }
    layout.StartCopy(*piece, to, from);
  }
  return false;
}

StatusOr<bool> PlanSplit(Layout& layout, Namespace space, const Order& order) {
  HG_ASSIGN_OR_RETURN(const auto pieces, OrderedPieces(layout, space, order));
  Layout::Piece& piece = *std::ranges::max(pieces, {}, [](const Layout::Piece* candidate) {
    return std::pair(candidate->size.middle != 0, candidate->size.statements);
  });
  NodeId at = order.subject.value_or(piece.size.middle);
  if (order.predicate == kDictionary) at -= at % kIdsPerPage;
  if (at == 0) return FailedPrecondition("there is too little to divide there");
  if (at == piece.placed.subjects.first) return true;
  if (piece.busy()) return false;
  layout.Split(piece, at);
  return true;
}

StatusOr<bool> CheckDrain(const Layout& layout, ServerId node) {
  if (!layout.nodes.contains(node)) return true;  // It has been dropped.
  const auto others =
      static_cast<size_t>(std::ranges::count_if(layout.nodes, [&](const auto& other) {
        return other.first != node && !other.second.leaving();
      }));
  const Layout::Node& drained = layout.nodes.at(node);
  // Once it is under way, a drain outlasts a missed survey.
  const bool down = drained.draining ? drained.absent : !drained.up;
  if (drained.up && others < layout.replicas) {
    return FailedPrecondition("without node {}, {} would be left for {} replicas", node,
                              others == 1 ? "1 node" : fmt::format("{} nodes", others),
                              layout.replicas);
  }
  bool empty = true;
  for (const Layout::Piece& piece : layout.pieces) {
    if (down && piece.holders == ServerList{node}) {
      return FailedPrecondition("node {} is down, and has the only copy of a piece", node);
    }
    empty = empty && !piece.IsOn(node) && piece.placed.copy.to != node;
  }
  return empty;
}

}  // namespace hopgraph
