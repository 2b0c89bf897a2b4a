// The cluster as the sequencer sees it while it plans, and the edits that it has planned so far.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "txn/sequencer.h"

namespace hopgraph {

// Each piece can be edited once. The nodes' weights are those after every copy that is under way.
struct Layout {
  struct Node {
    std::string zone;
    bool up = false;      // It answers, and follows the log.
    bool absent = false;  // It has been down too long for a copy to wait for it.
    bool lost = false;    // It has been down too long to be kept.
    bool draining = false;
    bool damaged = false;
    double weight = 0;
    size_t incoming = 0;  // Copies.

    bool leaving() const { return lost || draining || damaged; }
    bool sound() const { return up && !damaged; }
    bool takes_pieces() const { return up && !leaving(); }
  };

  struct Piece {
    TabletPiece placed;
    ServerList holders;
    bool copied = false;  // Its copy is done and durable.
    PieceSize size;
    double weight = 0;
    bool edited = false;

    bool IsOn(ServerId node) const { return std::ranges::binary_search(holders, node); }
    bool busy() const { return edited || placed.copy.to != 0; }
  };

  // Sums up the pieces on each node, once their weights are set.
  void WeighNodes();

  // The zones of the piece's holders, with `added` and without `removed`. Either may be 0.
  size_t ZonesOf(const Piece& piece, ServerId added = 0, ServerId removed = 0) const;
  // The holder that the piece misses least, once `added` has it too.
  ServerId MostSpare(const Piece& piece, ServerId added) const;
  // Whether a copy to `to` could start now.
  bool MayCopy(const Piece& piece, ServerId to) const;

  void StartCopy(Piece& piece, ServerId to, ServerId replaces);
  void CancelCopy(Piece& piece);
  void FinishCopy(Piece& piece);
  void RemoveHolder(Piece& piece, ServerId holder);
  void Split(Piece& piece, NodeId at);

  uint32_t replicas = 1;
  std::map<ServerId, Node> nodes;  // Without the dropped ones.
  std::vector<Piece> pieces;       // Ascending by tablet and subject.
  std::vector<PieceEdit> edits;
};

}  // namespace hopgraph
