#include "storage/lookup.h"

#include <vector>

#include "base/bisect.h"

namespace hopgraph::storage {
namespace {

// Rows [begin, end) of the probes may match in one slot.
struct SlotProbes {
  size_t slot;
  size_t begin;
  size_t end;
};

std::vector<SlotProbes> DivideProbes(const SlotIndex& slots, const Entries& probes) {
  std::vector<SlotProbes> parts;
  for (size_t row = 0; row < probes.size(); ++row) {
    const Entry probe = probes[row];
    BlockRange range = slots.SlotsOf(probe.key);
    if (probe.target.bound()) range = slots.SlotsOf(probe.key, probe.target, range);
    for (size_t slot = range.begin; slot < range.end; ++slot) {
      if (parts.empty() || parts.back().slot != slot) parts.push_back({slot, row, row});
      parts.back().end = row + 1;
    }
  }
  return parts;
}

bool ProbeMatches(const Entry& probe, const Entry& entry) {
  return probe.key == entry.key && (!probe.target.bound() || probe.target == entry.target);
}

Entries MatchBlock(const Block& block, const Entries& probes, SlotProbes part) {
  Entries matches;
  for (size_t row = part.begin; row < part.end; ++row) {
    const Entry probe = probes[row];
    RowRange list = block.Find(probe.key);
    if (probe.target.bound()) list = block.Narrow(list, probe.target);
    if (list.empty()) continue;
    const size_t size = list.end - list.begin;
    std::fill_n(matches.keys.Extend(probe.key.kind, size), size, probe.key.payload);
    matches.targets.AppendRange(block.targets, list.begin, list.end);
    if (!block.extras.empty()) matches.extras.AppendRange(block.extras, list.begin, list.end);
  }
  return matches;
}

// Appends the matches among rows [row, end), skipping ahead on whichever side is behind.
void MatchRows(const Entries& rows, size_t row, size_t end, const Entries& probes, SlotProbes part,
               Entries& matches) {
  while (row < end && part.begin < part.end) {
    const Entry entry = rows[row];
    const Entry probe = probes[part.begin];
    if (ProbeMatches(probe, entry)) {
      matches.Append(entry);
      ++row;
    } else if (entry < probe) {
      row = rows.LowerBound(probe, row + 1);
    } else {
      part.begin = PartitionPoint(part.begin + 1, part.end, [&](size_t next) {
        return probes[next] < entry && !ProbeMatches(probes[next], entry);
      });
    }
  }
}

}  // namespace

StatusOr<Entries> LookUpEntries(const FamilyState& state, const Entries& probes) {
  Entries found;
  if (state.empty()) return found;
  const SlotIndex& slots = state.directory->slots();
  for (const SlotProbes part : DivideProbes(slots, probes)) {
    HG_ASSIGN_OR_RETURN(Layers layers, state.directory->Peek(part.slot, state.cut));
    state.AppendPendingPieces(slots, part.slot, layers.pieces);
    Change changes;
    std::vector<Piece> pieces;
    for (const Piece& piece : layers.pieces) {
      Piece own{&changes, changes.erased.size(), 0, changes.inserted.size(), 0};
      MatchRows(piece.change->erased, piece.erased_begin, piece.erased_end, probes, part,
                changes.erased);
      MatchRows(piece.change->inserted, piece.inserted_begin, piece.inserted_end, probes, part,
                changes.inserted);
      own.erased_end = changes.erased.size();
      own.inserted_end = changes.inserted.size();
      if (own.size() > 0) pieces.push_back(own);
    }
    Entries matches = MatchBlock(*layers.block, probes, part);
    if (!pieces.empty()) matches = ApplyPieces(std::move(matches), pieces);
    found.AppendCopies(matches);
  }
  return found;
}

}  // namespace hopgraph::storage
