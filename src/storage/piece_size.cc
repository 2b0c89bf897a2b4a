#include "storage/piece_size.h"

#include <algorithm>
#include <vector>

namespace hopgraph::storage {
namespace {

// Statements whose subjects start at `first`: one list, or a whole block.
struct SubjectRun {
  NodeId first;
  uint64_t statements;
};

Status ListRuns(Directory& directory, Timestamp at, SubjectRange subjects,
                std::vector<SubjectRun>& runs) {
  const SlotIndex& slots = directory.slots();
  const size_t first = slots.SlotsOf(Term::Node(subjects.first)).begin;
  const size_t last = slots.SlotsOf(Term::Node(subjects.last)).end - 1;
  for (size_t slot = first; slot <= last; ++slot) {
    if (slot != first && slot != last) {
      const Outline& outline = directory.blocks()[slot]->outline;
      runs.push_back({slots.bound(slot).key.payload, outline.entries + outline.additions.entries});
      continue;
    }
    HG_ASSIGN_OR_RETURN(const auto block, directory.Read(slot, directory.CutAt(at)));
    for (size_t list = 0; list < block->keys.size(); ++list) {
      const NodeId subject = block->keys[list].payload;
      if (!subjects.Contains(subject)) continue;
      runs.push_back({subject, block->offsets[list + 1] - block->offsets[list]});
    }
  }
  return OkStatus();
}

}  // namespace

StatusOr<PieceSize> MeasurePiece(Tablets& tablets, Namespace space, Timestamp at, NodeId predicate,
                                 SubjectRange subjects) {
  std::vector<SubjectRun> runs;
  for (const Family family : {Family::kForward, Family::kNamedForward}) {
    HG_ASSIGN_OR_RETURN(const auto directory, tablets.DirectoryAt({space, predicate, family}, at));
    HG_RETURN_IF_ERROR(ListRuns(*directory, at, subjects, runs));
  }
  std::ranges::sort(runs, {}, &SubjectRun::first);
  PieceSize measured;
  for (const SubjectRun& run : runs) measured.statements += run.statements;
  uint64_t before = 0;
  for (const SubjectRun& run : runs) {
    if (run.first != runs[0].first) {
      measured.middle = run.first;
      if (2 * before >= measured.statements) break;
    }
    before += run.statements;
  }
  return measured;
}

}  // namespace hopgraph::storage
