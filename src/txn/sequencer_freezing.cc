// The sequencer's side of bulk loads.

#include <algorithm>

#include "txn/sequencer.h"

namespace hopgraph {
namespace {

constexpr std::chrono::seconds kWaitForThaw{10};

}  // namespace

Status Sequencer::WriteUnblocked(const GroupWriter::Options& options,
                                 RequestContext::Clock::time_point give_up,
                                 absl::FunctionRef<bool()> blocked, GroupWriter::Add add) {
  while (true) {
    StageId blocker = 0;
    Status status = writer_.Write(options, [&](std::string& group) {
      const StageId frozen_by = freezer_.stage();
      if (frozen_by == 0 || !blocked()) return add(group);
      blocker = frozen_by;
      return OkStatus();
    });
    if (blocker == 0) return status;
    if (!freezer_.AwaitThaw(*options.context, blocker, give_up)) {
      HG_RETURN_IF_ERROR(options.context->Check());
      return ResourceExhausted(
          "a bulk load is filling a predicate of this write, which was not made; try again once "
          "the load has ended");
    }
  }
}

Status Sequencer::WriteThawed(const GroupWriter::Options& options, const WriteSet& writes,
                              GroupWriter::Add add) {
  const auto blocked = [&] {
    return std::ranges::any_of(writes.tablets, [&](const auto& tablet) {
      return freezer_.Contains({options.context->space(), tablet.first});
    });
  };
  return WriteUnblocked(options, RequestContext::Clock::now() + kWaitForThaw, blocked, add);
}

Status Sequencer::Freeze(RequestContext& context, StageId stage, std::span<const NodeId> predicates,
                         Timestamp read_at) {
  const auto add = [&](std::string& group) -> Status {
    if (freezer_.stage() == stage) return OkStatus();
    const std::lock_guard lock(stages_mutex_);
    const auto found = stages_.find(stage);
    if (found == stages_.end()) return StageLost();
    Stage& open = found->second;
    const ReadSet reads{.predicates = {predicates.begin(), predicates.end()}};
    if (history_.Conflicts(open.space, reads, read_at)) {
      return Aborted("a predicate of the load has been written meanwhile");
    }
    for (const NodeId predicate : predicates) {
      if (predicate < kFirstNodeId) return InvalidArgument("only predicates can be frozen");
      const TabletPieces pieces = replica_.catalog().PiecesOf({open.space, predicate});
      // Only the holders at `read_at` have said that they have nothing.
      if (!LiesTogether(pieces) ||
          pieces != replica_.catalog().PiecesOf({open.space, predicate}, {.timestamp = read_at})) {
        return Aborted("a predicate of the load has begun to move");
      }
    }
    HG_ASSIGN_OR_RETURN(const Timestamp at, NextTimestamp());
    std::string changes;
    for (const NodeId predicate : predicates) {
      placer_.Reserve(open.space, predicate, changes);
      open.predicates.try_emplace(predicate, at);
    }
    AddCatalogChanges(changes, group);
    EncodeEntry({LogEntry::Type::kFreeze, open.space, stage, at, EncodePredicates(predicates)},
                group);
    freezer_.Freeze(stage, open.space, predicates);
    return OkStatus();
  };
  const Status status = WriteUnblocked(
      {.context = &context, .alone = true}, RequestContext::Clock::time_point::max(),
      [&] { return freezer_.stage() != stage; }, add);
  return absl::IsUnknown(status) ? health() : status;
}

}  // namespace hopgraph
