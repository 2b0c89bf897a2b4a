#include "cluster/layout.h"

#include <set>
#include <tuple>

namespace hopgraph {
namespace {

// Enough to keep a node busy between two rounds of planning, however small the pieces are.
constexpr size_t kMostIncomingCopies = 64;

ServerList WithoutServer(ServerList servers, ServerId server) {
  servers.erase(std::remove(servers.begin(), servers.end(), server), servers.end());
  return servers;
}

void AddEdit(Layout& layout, Layout::Piece& piece, ServerList holders, PieceCopy copy) {
  HG_CHECK(!std::exchange(piece.edited, true));
  layout.edits.push_back({piece.placed, piece.placed.subjects.first, std::move(holders), copy});
}

void WeighCopy(Layout& layout, const Layout::Piece& piece, const PieceCopy& copy) {
  ++layout.nodes.at(copy.to).incoming;
  layout.nodes.at(copy.to).weight += piece.weight;
  if (piece.IsOn(copy.replaces)) layout.nodes.at(copy.replaces).weight -= piece.weight;
}

}  // namespace

void Layout::WeighNodes() {
  for (const Piece& piece : pieces) {
    for (const ServerId holder : piece.holders) nodes.at(holder).weight += piece.weight;
    if (piece.placed.copy.to != 0) WeighCopy(*this, piece, piece.placed.copy);
  }
}

size_t Layout::ZonesOf(const Piece& piece, ServerId added, ServerId removed) const {
  std::set<std::string_view> zones;
  if (added != 0) zones.insert(nodes.at(added).zone);
  for (const ServerId holder : piece.holders) {
    if (holder != removed) zones.insert(nodes.at(holder).zone);
  }
  return zones.size();
}

ServerId Layout::MostSpare(const Piece& piece, ServerId added) const {
  return std::ranges::max(piece.holders, {}, [&](ServerId holder) {
    const Node& node = nodes.at(holder);
    return std::tuple(node.leaving(), ZonesOf(piece, added, holder), !node.up, node.weight);
  });
}

bool Layout::MayCopy(const Piece& piece, ServerId to) const {
  const Node& target = nodes.at(to);
  return !piece.busy() && !piece.IsOn(to) && target.takes_pieces() &&
         target.incoming < kMostIncomingCopies &&
         std::ranges::any_of(piece.holders, [&](ServerId holder) { return nodes.at(holder).up; });
}

void Layout::StartCopy(Piece& piece, ServerId to, ServerId replaces) {
  AddEdit(*this, piece, piece.holders, {to, replaces});
  WeighCopy(*this, piece, {to, replaces});
}

void Layout::CancelCopy(Piece& piece) { AddEdit(*this, piece, piece.holders, {}); }

void Layout::FinishCopy(Piece& piece) {
  const PieceCopy& copy = piece.placed.copy;
  ServerList holders = WithoutServer(piece.holders, copy.replaces);
  holders.insert(std::ranges::lower_bound(holders, copy.to), copy.to);
  AddEdit(*this, piece, std::move(holders), {});
}

void Layout::RemoveHolder(Piece& piece, ServerId holder) {
  AddEdit(*this, piece, WithoutServer(piece.holders, holder), piece.placed.copy);
  nodes.at(holder).weight -= piece.weight;
}

void Layout::Split(Piece& piece, NodeId at) {
  AddEdit(*this, piece, piece.holders, {});
  edits.back().first = at;
}

}  // namespace hopgraph
