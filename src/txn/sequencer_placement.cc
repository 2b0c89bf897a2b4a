// The sequencer's side of moves, splits and repairs. Each takes a timestamp of its own, so that
// every snapshot has one placement.

#include <algorithm>

#include "txn/sequencer.h"

namespace hopgraph {

bool Sequencer::MissesParts(const TabletPiece& piece, const Stage& stage) {
  const auto written = stage.predicates.find(piece.tablet.predicate);
  return stage.space == piece.tablet.space && written != stage.predicates.end() &&
         piece.copy.began > written->second;
}

void Sequencer::RestartCopies(const Stage& stage, Timestamp at, std::string& group) const {
  const Catalog& catalog = replica_.catalog();
  std::string changes;
  for (const auto& [predicate, since] : stage.predicates) {
    for (TabletPiece& piece : catalog.PiecesOf({stage.space, predicate})) {
      if (!MissesParts(piece, stage)) continue;
      piece.copy.began = at;
      EncodePiecePlaced(
          {piece.tablet, piece.subjects.first, at, catalog.Members(piece.holders), piece.copy},
          changes);
    }
  }
  AddCatalogChanges(changes, group);
}

bool Sequencer::StillHolds(const PieceEdit& edit) {
  const Catalog& catalog = replica_.catalog();
  const TabletPiece& before = edit.before;
  if (std::ranges::count(catalog.PiecesOf(before.tablet), before) == 0) return false;
  if (freezer_.Contains(before.tablet)) return false;
  HG_CHECK(!edit.holders.empty() && before.subjects.Contains(edit.first));
  if (edit.first != before.subjects.first) return before.copy.to == 0;
  if (edit.copy.to != 0 && edit.copy.began == 0 &&
      catalog.Servers()[edit.copy.to - 1].state != ServerState::kServing) {
    return false;
  }
  if (std::ranges::count(edit.holders, before.copy.to) == 0) return true;
  const std::lock_guard lock(stages_mutex_);
  return std::ranges::none_of(stages_,
                              [&](const auto& stage) { return MissesParts(before, stage.second); });
}

StatusOr<size_t> Sequencer::Rearrange(std::span<const PieceEdit> edits) {
  size_t made = 0;
  if (edits.empty()) return made;
  // Alone, so that the catalog holds every change before these, and the next writer sees them.
  HG_RETURN_IF_ERROR(WriteRetriable({.alone = true}, [&](std::string& group) -> Status {
    std::string changes;
    Timestamp at = 0;
    for (const PieceEdit& edit : edits) {
      if (!StillHolds(edit)) continue;
      if (made++ == 0) {
        HG_ASSIGN_OR_RETURN(at, AddTick(group));
      }
      PieceCopy copy = edit.copy;
      if (copy.to != 0 && copy.began == 0) copy.began = at;
      EncodePiecePlaced({edit.before.tablet, edit.first, at, edit.holders, copy}, changes);
    }
    AddCatalogChanges(changes, group);
    return OkStatus();
  }));
  return made;
}

Status Sequencer::SetServerState(ServerId server, ServerState state) {
  const Catalog& catalog = replica_.catalog();
  const auto needed = [&] {
    const auto stays = [&](const CatalogServer& other) {
      return other.id != server && other.state != ServerState::kDropped;
    };
    return std::ranges::none_of(catalog.Servers(), stays) ||
           std::ranges::any_of(catalog.AllPieces(), [&](const TabletPiece& piece) {
             return piece.copy.to == server || catalog.IsMember(piece.holders, server);
           });
  };
  return WriteRetriable({.alone = true}, [&](std::string& group) {
    const ServerState now = catalog.Servers()[server - 1].state;
    if (now == state || now == ServerState::kDropped) return OkStatus();
    if (state == ServerState::kDropped && needed()) return OkStatus();
    std::string changes;
    EncodeServerState(server, state, changes);
    AddCatalogChanges(changes, group);
    return OkStatus();
  });
}

}  // namespace hopgraph
