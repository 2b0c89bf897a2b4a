#include "txn/sequencer.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <bit>

#include "base/clock.h"
#include "base/random_token.h"
#include "txn/alteration.h"
#include "txn/write_check.h"

namespace hopgraph {
namespace {

// Two hash tables, each just short of growing, in about a thirty-second of the budget.
size_t HistoryPlaces(const MemoryBudget& budget) {
  return std::clamp<size_t>(std::bit_floor(budget.limit() / 512), 1 << 17, 1 << 21) / 8 * 7 - 16;
}

}  // namespace

Sequencer::Sequencer(Log& log, Replica& replica, Names& names, ServerRecord self)
    : replica_(replica),
      names_(names),
      self_(std::move(self)),
      writer_(log, replica),
      binder_(replica),
      uids_(replica),
      transactions_(replica),
      timestamp_(replica.progress().timestamp),
      history_(timestamp_, HistoryPlaces(replica.budget())),
      history_memory_(replica.budget()),
      placer_(replica.catalog()) {}

Status Sequencer::StageLost() {
  return Aborted(
      "the staged writes were dropped, because the sequencer changed or they lay idle too long; "
      "nothing was written");
}

Status Sequencer::Fence() {
  if (fenced_) return OkStatus();
  const Status status = writer_.Write({.alone = true}, [&](std::string& group) {
    // Set this early, as whoever sees it then queues up behind this group.
    if (fenced_.exchange(true)) return OkStatus();
    EncodeEntry({.type = LogEntry::Type::kFence}, group);
    AddAdmission(self_, group);
    return OkStatus();
  });
  return status.ok() ? status : health();
}

Status Sequencer::WriteRetriable(const GroupWriter::Options& options, GroupWriter::Add add) {
  HG_RETURN_IF_ERROR(Fence());
  const Status status = writer_.Write(options, add);
  return absl::IsUnknown(status) ? health() : status;
}

Status Sequencer::Admit(const ServerRecord& server) {
  if (Admitted(server)) return OkStatus();
  return WriteRetriable({.alone = true}, [&](std::string& group) {
    AddAdmission(server, group);
    return OkStatus();
  });
}

bool Sequencer::Admitted(const ServerRecord& server) const {
  const ServerId id = replica_.catalog().FindServer(server.token);
  return id != 0 && replica_.catalog().Server(id) == server;
}

void Sequencer::AddAdmission(const ServerRecord& server, std::string& group) const {
  if (Admitted(server)) return;
  std::string changes;
  EncodeServerJoined(server, changes);
  AddCatalogChanges(changes, group);
}

void Sequencer::AddPlacements(Namespace space, const WriteSet& writes, std::string& group) {
  std::string changes;
  for (const auto& [predicate, tablet] : writes.tablets) placer_.Fill(space, predicate, changes);
  AddCatalogChanges(changes, group);
}

Status Sequencer::CheckCommit(Namespace space, const WriteSet& writes, const ReadSet& reads,
                              Timestamp read_at) const {
  HG_RETURN_IF_ERROR(CheckSchema(space, writes, reads.schema_epoch));
  if (!history_.Conflicts(space, reads, read_at)) return OkStatus();
  return Aborted("another transaction wrote what this one read");
}

StatusOr<Timestamp> Sequencer::NextTimestamp() {
  if (PublicTimestamp(timestamp_ + 1) >= uint64_t{1} << 53) {
    return ResourceExhausted("the store has used up its timestamps; export it and load it anew");
  }
  if (timestamp_ == replica_.timestamp()) {
    const std::lock_guard lock(issued_mutex_);
    issued_ = timestamp_ + 1;
    issued_at_ = BootClock();
  }
  return ++timestamp_;
}

StatusOr<Timestamp> Sequencer::AddTick(std::string& group) {
  HG_ASSIGN_OR_RETURN(const Timestamp at, NextTimestamp());
  EncodeEntry({.type = LogEntry::Type::kTick, .number = at}, group);
  return at;
}

Status Sequencer::AwaitOverdue(const RequestContext& context) {
  if (replica_.catalog().replicas() == 1) return OkStatus();
  std::unique_lock lock(issued_mutex_);
  const Timestamp overdue = BootClock() > issued_at_ + kCommitOverdue ? issued_ : 0;
  lock.unlock();
  return replica_.Await(context, overdue, 0);
}

void Sequencer::NoteLoad() {
  const std::lock_guard lock(issued_mutex_);
  issued_ = 0;
}

Status Sequencer::SealLoad() {
  if (!replica_.progress().ends_load) return OkStatus();
  return WriteRetriable({}, [&](std::string& group) { return AddTick(group).status(); });
}

// Reads must go on when the log is full, so this waits for no room.
Status Sequencer::Tick(Timestamp after) {
  return WriteRetriable({}, [&](std::string& group) {
    return timestamp_ > after ? OkStatus() : AddTick(group).status();
  });
}

Status Sequencer::MoveHorizon(Timestamp horizon) {
  if (horizon <= replica_.progress().horizon) return OkStatus();
  return WriteRetriable({}, [&](std::string& group) {
    EncodeEntry({.type = LogEntry::Type::kHorizon, .number = horizon}, group);
    return OkStatus();
  });
}

StatusOr<Timestamp> Sequencer::Record(Namespace space, const Footprint& footprint) {
  HG_ASSIGN_OR_RETURN(const Timestamp at, NextTimestamp());
  history_.Record(space, at, footprint);
  if (history_.bytes() != history_memory_.bytes()) history_memory_.ForceResize(history_.bytes());
  return at;
}

StatusOr<NodeId> Sequencer::AllocateNodes(RequestContext& context, uint64_t count,
                                          std::span<const NodeId> chosen) {
  HG_ASSIGN_OR_RETURN(const UidAllocator::Grant grant,
                      uids_.Allocate(context.space(), count, chosen));
  if (grant.leased) return grant.first;
  HG_RETURN_IF_ERROR(WriteRetriable({&context}, [&](std::string& group) {
    uids_.AddLease(context.space(), group);
    return OkStatus();
  }));
  return grant.first;
}

StatusOr<Column> Sequencer::Bind(RequestContext& context, const Column& terms) {
  const Namespace space = context.space();
  const NodeId id_limit = binder_.Begin(space);
  const absl::Cleanup end = [&] { binder_.End(space, id_limit); };
  HG_ASSIGN_OR_RETURN(Column bound, names_.ToIds(context, terms, id_limit));
  size_t bytes = 0;
  std::vector<NodeId> chosen;
  for (size_t row = 0; row < bound.size(); ++row) {
    if (terms.kind(row) != Kind::kName) continue;
    const Term term = bound[row];
    if (term.kind == Kind::kName) {
      bytes += term.text().footprint();
    } else if (IsUidNode(term.payload)) {
      chosen.push_back(term.payload);
    }
  }
  if (!chosen.empty()) HG_RETURN_IF_ERROR(AllocateNodes(context, 0, chosen).status());
  if (bytes == 0) return bound;
  HG_RETURN_IF_ERROR(WriteRetriable({&context, bytes}, [&](std::string& group) {
    if (std::string changes; placer_.Place(space, kDictionary, changes)) {
      AddCatalogChanges(changes, group);
    }
    return binder_.Bind(space, bound, group);
  }));
  return bound;
}

StatusOr<Timestamp> Sequencer::Commit(RequestContext& context, const WriteSet& writes,
                                      const ReadSet& reads, Timestamp read_at) {
  // A transaction that writes nothing is serial at its snapshot.
  if (writes.empty()) return replica_.progress().timestamp;
  HG_ASSIGN_OR_RETURN(const std::string body, CheckAndEncode(writes));
  HG_RETURN_IF_ERROR(Fence());
  const Namespace space = context.space();
  const Footprint footprint = FootprintOf(space, writes, Footprint::Use::kRecord);
  Timestamp at = 0;
  HG_RETURN_IF_ERROR(
      WriteThawed({&context, body.size()}, writes, [&](std::string& group) -> Status {
        HG_RETURN_IF_ERROR(CheckCommit(space, writes, reads, read_at));
        HG_ASSIGN_OR_RETURN(at, Record(space, footprint));
        if (body.size() >= kLargeCommitBytes) NoteLoad();
        AddPlacements(space, writes, group);
        EncodeEntry({.type = LogEntry::Type::kCommit, .space = space, .number = at, .body = body},
                    group);
        return OkStatus();
      }));
  return at;
}

StatusOr<StageId> Sequencer::OpenStage(RequestContext& context) {
  HG_RETURN_IF_ERROR(Fence());
  const StageId id = RandomToken();
  const std::lock_guard lock(stages_mutex_);
  stages_[id] = {.space = context.space(), .touched = RequestContext::Clock::now()};
  return id;
}

Status Sequencer::AddPart(RequestContext& context, StageId stage, const WriteSet& writes) {
  HG_ASSIGN_OR_RETURN(const std::string body, CheckAndEncode(writes));
  return WriteRetriable({&context, body.size()}, [&](std::string& group) {
    const std::lock_guard lock(stages_mutex_);
    const auto found = stages_.find(stage);
    if (found == stages_.end()) return StageLost();
    Stage& open = found->second;
    open.touched = RequestContext::Clock::now();
    open.clears.clear_default_graph |= writes.clear_default_graph;
    open.clears.clear_named_graphs |= writes.clear_named_graphs;
    open.clears.clear_registry |= writes.clear_registry;
    // A schema that the load declares before it commits must still find the tablets empty.
    std::string changes;
    for (const auto& [predicate, tablet] : writes.tablets) {
      placer_.Reserve(open.space, predicate, changes);
      open.predicates.try_emplace(predicate, timestamp_);
      if (predicate == kGraphRegistry) NoteGraphs(open, tablet);
    }
    AddCatalogChanges(changes, group);
    EncodeEntry({LogEntry::Type::kStagePart, open.space, stage, open.parts++, body}, group);
    return OkStatus();
  });
}

void Sequencer::NoteGraphs(Stage& stage, const TabletWrites& registry) const {
  if (!stage.graphs) return;
  for (const Column* graphs :
       {&registry.cleared.subjects, &registry.erased.subjects, &registry.inserted.subjects}) {
    for (const NodeId graph : graphs->payloads()) {
      stage.graphs->push_back(TouchedSubjectKey(stage.space, kGraphRegistry, graph));
    }
  }
  if (registry.clear_default_graph || stage.graphs->size() > history_.most_rows()) {
    stage.graphs.reset();
  }
}

StatusOr<Timestamp> Sequencer::CommitStage(RequestContext& context, StageId stage, uint64_t parts,
                                           const ReadSet& reads, Timestamp read_at) {
  Timestamp at = 0;
  const auto blocked = [&] {
    const std::lock_guard lock(stages_mutex_);
    const auto found = stages_.find(stage);
    return found != stages_.end() && freezer_.stage() != stage &&
           std::ranges::any_of(found->second.predicates, [&](const auto& written) {
             return freezer_.Contains({found->second.space, written.first});
           });
  };
  const auto add = [&](std::string& group) -> Status {
    const std::lock_guard lock(stages_mutex_);
    const auto found = stages_.find(stage);
    if (found == stages_.end() || found->second.parts != parts) return StageLost();
    const Stage& open = found->second;
    WriteSet outline = open.clears;
    for (const auto& [predicate, since] : open.predicates) {
      outline.tablets[predicate].clear_default_graph = true;  // So that it counts as a whole.
    }
    HG_RETURN_IF_ERROR(CheckCommit(open.space, outline, reads, read_at));
    Footprint footprint = FootprintOf(open.space, outline, Footprint::Use::kRecord);
    for (Footprint::Tablet& tablet : footprint.tablets) {
      if (tablet.predicate == kGraphRegistry && open.graphs) {
        tablet = {.predicate = kGraphRegistry, .written = *open.graphs};
      }
    }
    HG_ASSIGN_OR_RETURN(at, Record(open.space, footprint));
    NoteLoad();
    RestartCopies(open, at, group);
    AddPlacements(open.space, outline, group);
    std::string clears;
    EncodeWriteSet(open.clears, clears);
    EncodeEntry({LogEntry::Type::kCommitStaged, open.space, stage, at, clears}, group);
    if (freezer_.stage() == stage) {
      const std::string frozen = EncodePredicates(freezer_.predicates());
      EncodeEntry({LogEntry::Type::kIngest, open.space, stage, at, frozen}, group);
      ingested_at_ = at;
      freezer_.Thaw();
    }
    stages_.erase(found);
    return OkStatus();
  };
  // A load is too costly to refuse, and a freeze ends or expires.
  HG_RETURN_IF_ERROR(WriteUnblocked({.context = &context, .alone = true},
                                    RequestContext::Clock::time_point::max(), blocked, add));
  return at;
}

void Sequencer::DiscardStage(StageId stage) {
  const auto add = [&](std::string& group) {
    const std::lock_guard lock(stages_mutex_);
    if (stages_.erase(stage) != 0) {
      if (freezer_.stage() == stage) freezer_.Thaw();
      EncodeEntry({.type = LogEntry::Type::kDiscardStaged, .stage = stage}, group);
    }
    return OkStatus();
  };
  writer_.Write({.alone = true}, add).IgnoreError();
}

bool Sequencer::HasStages() {
  const std::lock_guard lock(stages_mutex_);
  return !stages_.empty();
}

void Sequencer::TouchStage(StageId stage) {
  const std::lock_guard lock(stages_mutex_);
  const auto found = stages_.find(stage);
  if (found != stages_.end()) found->second.touched = RequestContext::Clock::now();
}

void Sequencer::ExpireStages(std::chrono::milliseconds idle) {
  std::vector<StageId> expired;
  std::unique_lock lock(stages_mutex_);
  for (const auto& [id, stage] : stages_) {
    if (stage.touched + idle <= RequestContext::Clock::now()) expired.push_back(id);
  }
  lock.unlock();
  for (const StageId id : expired) DiscardStage(id);
}

}  // namespace hopgraph
