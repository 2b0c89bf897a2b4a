#include "cluster/balancer.h"

#include <absl/container/flat_hash_set.h>

#include <cmath>
#include <span>

namespace hopgraph {
namespace {

// Fewer reads than this say little, and weigh accordingly less.
constexpr double kFewestReads = 1000;
// Two predicates are joined often if this many queries, and half of those of either, name both.
constexpr uint64_t kFewestJoins = 100;
// These are shares of the mean weight of a node. Smaller gaps between nodes are left alone.
constexpr double kToleratedGap = 0.2;
// Joined predicates are brought together up to the first weight, and parted only above the second.
constexpr double kGatherUpTo = 1.5;
constexpr double kPartAbove = 2;

uint64_t ReadsOf(const Usage& usage, TabletId tablet) {
  const auto found = usage.find(std::pair(tablet, tablet));
  return found == usage.end() ? 0 : found->second;
}

std::span<Layout::Piece> PiecesOfTablet(Layout& layout, TabletId tablet) {
  return std::ranges::equal_range(layout.pieces, tablet, {},
                                  [](const Layout::Piece& piece) { return piece.placed.tablet; });
}

class Balancer {
 public:
  explicit Balancer(Layout& layout) : layout_(layout) {
    for (const auto& [id, node] : layout.nodes) {
      if (!node.takes_pieces()) continue;
      nodes_.push_back(id);
      mean_ += node.weight;
    }
    if (!nodes_.empty()) mean_ /= static_cast<double>(nodes_.size());
  }

  // A hop fuses the steps whose predicates are on exactly the same nodes. The most frequent joins
  // come first, and a predicate that one of them has placed stays where it is.
  void Gather(const Usage& usage) {
    std::vector<std::pair<uint64_t, std::pair<TabletId, TabletId>>> joins;
    for (const auto& [pair, queries] : usage) {
      const uint64_t rarer = std::min(ReadsOf(usage, pair.first), ReadsOf(usage, pair.second));
      if (pair.first != pair.second && queries >= kFewestJoins && 2 * queries >= rarer) {
        joins.emplace_back(queries, pair);
      }
    }
    std::ranges::sort(joins, std::greater());
    for (const auto& [queries, pair] : joins) {
      const std::span<Layout::Piece> first = PiecesOfTablet(layout_, pair.first);
      const std::span<Layout::Piece> second = PiecesOfTablet(layout_, pair.second);
      if (first.size() != 1 || second.size() != 1) continue;
      Layout::Piece* lighter = first.data();
      Layout::Piece* heavier = second.data();
      if (lighter->weight > heavier->weight) std::swap(lighter, heavier);
      if (lighter->holders == heavier->holders || MoveBeside(*lighter, *heavier) ||
          MoveBeside(*heavier, *lighter)) {
        joined_.insert({lighter, heavier});
      }
    }
  }

  // Moves from heavier nodes to lighter ones. Each move lowers the sum of the squared weights.
  void Level() {
    const auto weight = [&](ServerId id) { return layout_.nodes.at(id).weight; };
    for (bool moved = true; moved;) {
      moved = false;
      std::ranges::sort(nodes_, {}, weight);
      for (size_t from = nodes_.size(); !moved && from-- > 0;) {
        for (size_t to = 0; !moved && to < from; ++to) {
          const double gap = weight(nodes_[from]) - weight(nodes_[to]);
          if (gap <= kToleratedGap * mean_) break;
          moved = NarrowGap(nodes_[from], nodes_[to], gap);
        }
      }
    }
  }

 private:
  bool MayMove(const Layout::Piece& piece, ServerId from, ServerId to) const {
    return piece.IsOn(from) && layout_.MayCopy(piece, to) &&
           layout_.ZonesOf(piece, to, from) >= layout_.ZonesOf(piece);
  }

  // Starts on one copy, if all that are needed would fit.
  bool MoveBeside(Layout::Piece& piece, const Layout::Piece& partner) {
    if (joined_.contains(&piece) || partner.busy()) return false;
    for (const ServerId to : partner.holders) {
      const Layout::Node& node = layout_.nodes.at(to);
      if (piece.IsOn(to)) continue;
      if (!node.takes_pieces() || node.weight + piece.weight > kGatherUpTo * mean_) return false;
    }
    for (const ServerId to : partner.holders) {
      for (const ServerId from : piece.holders) {
        if (partner.IsOn(from) || !MayMove(piece, from, to)) continue;
        layout_.StartCopy(piece, to, from);
        return true;
      }
    }
    return false;
  }

  bool NarrowGap(ServerId from, ServerId to, double gap) {
    const bool overloaded = layout_.nodes.at(from).weight > kPartAbove * mean_;
    Layout::Piece* best = nullptr;
    // A piece of nearly the gap's weight would only turn the gap around.
    double least_left = 0.9 * gap;
    for (Layout::Piece& piece : layout_.pieces) {
      const double left = std::abs(gap - 2 * piece.weight);
      const bool better = piece.weight <= gap / 2 ? best == nullptr || left < least_left
                                                  : left < std::min(least_left, 0.9 * gap);
      if (!better || piece.weight == 0 || (!overloaded && joined_.contains(&piece))) continue;
      if (!MayMove(piece, from, to)) continue;
      best = &piece;
      least_left = left;
    }
    if (best != nullptr) layout_.StartCopy(*best, to, from);
    return best != nullptr;
  }

  Layout& layout_;
  std::vector<ServerId> nodes_;  // Those that take pieces.
  double mean_ = 0;
  absl::flat_hash_set<const Layout::Piece*> joined_;
};

}  // namespace

void Weigh(Layout& layout, const Usage& usage) {
  double statements = 1;
  for (const Layout::Piece& piece : layout.pieces) {
    statements += static_cast<double>(piece.size.statements);
  }
  double reads = 0;
  for (const auto& [pair, queries] : usage) {
    if (pair.first == pair.second) reads += static_cast<double>(queries);
  }
  for (Layout::Piece& piece : layout.pieces) {
    const TabletId tablet = piece.placed.tablet;
    const double own_reads = static_cast<double>(ReadsOf(usage, tablet)) /
                             static_cast<double>(PiecesOfTablet(layout, tablet).size());
    piece.weight = static_cast<double>(piece.size.statements) / statements +
                   own_reads / std::max(reads, kFewestReads);
  }
  layout.WeighNodes();
}

void PlanBalance(Layout& layout, const Usage& usage) {
  Balancer balancer(layout);
  balancer.Gather(usage);
  // Weights would mislead while joined predicates are half way together.
  if (layout.edits.empty()) balancer.Level();
}

}  // namespace hopgraph
