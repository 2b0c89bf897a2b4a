#pragma once

#include <memory>
#include <vector>

#include "storage/change.h"
#include "storage/directory.h"

namespace hopgraph::storage {

// What one family holds at one moment, for one transaction.
struct FamilyState {
  std::shared_ptr<Directory> directory;
  Cut cut;
  std::vector<std::shared_ptr<const Change>> pending;  // They follow the cut, in this order.

  // True only if it has no entry.
  bool empty() const { return directory->blocks().empty() && cut.last == 0 && pending.empty(); }

  // Appends what the pending changes have for one of `slots`.
  void AppendPendingPieces(const SlotIndex& slots, size_t slot, std::vector<Piece>& pieces) const {
    for (const auto& change : pending) {
      Piece piece{change.get()};
      piece.erased_begin = change->erased.LowerBound(slots.bound(slot));
      piece.erased_end = slots.EndOfSlot(change->erased, slot, piece.erased_begin);
      piece.inserted_begin = change->inserted.LowerBound(slots.bound(slot));
      piece.inserted_end = slots.EndOfSlot(change->inserted, slot, piece.inserted_begin);
      if (piece.size() > 0) pieces.push_back(piece);
    }
  }
};

}  // namespace hopgraph::storage
