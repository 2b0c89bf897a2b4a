#include "txn/sequencer.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

namespace hopgraph {
namespace {

bool WellFormed(const Statements& statements) {
  const size_t size = statements.size();
  if (statements.graphs.size() != size || statements.objects.size() != size) return false;
  constexpr KindSet kNode = KindBit(Kind::kNode);
  constexpr KindSet kUnbound = KindBit(Kind::kUnbound);
  constexpr KindSet kNotStored = kUnbound | KindBit(Kind::kName) | KindBit(Kind::kDigest);
  return size == 0 || (statements.subjects.kinds() == kNode &&
                       (statements.graphs.kinds() & ~(kNode | kUnbound)) == 0 &&
                       (statements.objects.kinds() & kNotStored) == 0);
}

// No record is ever skipped, so one that replicas cannot apply must not get into the log.
StatusOr<std::string> CheckAndEncode(const WriteSet& writes) {
  for (const auto& [predicate, tablet] : writes.tablets) {
    if (predicate == 0 || !WellFormed(tablet.erased) || !WellFormed(tablet.inserted)) {
      return InvalidArgument("the writes to predicate {} are not statements of nodes", predicate);
    }
  }
  std::string body;
  EncodeWriteSet(writes, body);
  HG_RETURN_IF_ERROR(CheckWriteSize(body.size()));
  return body;
}

Status StageLost() {
  return Aborted(
      "the staged writes were dropped, because the sequencer changed or they lay idle too long; "
      "nothing was written");
}

}  // namespace

Sequencer::Sequencer(Log& log, Replica& replica, Names& names, ServerRecord self)
    : replica_(replica),
      names_(names),
      self_(std::move(self)),
      writer_(log, replica),
      binder_(replica),
      timestamp_(replica.progress().timestamp),
      history_(timestamp_) {}

Status Sequencer::Fence() {
  if (fenced_) return OkStatus();
  const Status status = writer_.Write({.alone = true}, [&](std::string& group) {
    // Set this early, as whoever sees it then queues up behind this group.
    if (fenced_.exchange(true)) return OkStatus();
    EncodeEntry({.type = Entry::Type::kFence}, group);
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
  EncodeEntry({.type = Entry::Type::kCatalog, .body = changes}, group);
}

// A new tablet goes to the server that has the fewest, and among those to the first.
void Sequencer::AddPlacements(Namespace space, const WriteSet& writes, std::string& group) {
  const Catalog& catalog = replica_.catalog();
  std::string changes;
  for (const auto& [predicate, tablet] : writes.tablets) {
    if (catalog.Owner(space, predicate) != 0) continue;
    if (placed_since_ != catalog.version()) {
      placed_since_ = catalog.version();
      placed_.clear();
      tablet_counts_ = catalog.TabletCounts();
    }
    if (!placed_.emplace(space, predicate).second) continue;
    ServerId server = kFirstServer;
    if (predicate >= kFirstNodeId) {
      const auto fewest = std::ranges::min_element(tablet_counts_);
      ++*fewest;
      server += static_cast<ServerId>(fewest - tablet_counts_.begin());
    }
    EncodeTabletPlaced(space, predicate, server, changes);
  }
  if (!changes.empty()) EncodeEntry({.type = Entry::Type::kCatalog, .body = changes}, group);
}

StatusOr<Column> Sequencer::Bind(RequestContext& context, const Column& terms) {
  const Namespace space = context.space();
  const NodeId id_limit = binder_.Begin(space);
  const absl::Cleanup end = [&] { binder_.End(space, id_limit); };
  HG_ASSIGN_OR_RETURN(Column bound, names_.ToIds(context, terms, id_limit));
  size_t bytes = 0;
  for (size_t row = 0; row < bound.size(); ++row) {
    if (bound.kind(row) == Kind::kName) bytes += bound[row].text().footprint();
  }
  if (bytes == 0) return bound;
  HG_RETURN_IF_ERROR(WriteRetriable({&context, bytes}, [&](std::string& group) {
    binder_.Bind(space, bound, group);
    return OkStatus();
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
  Timestamp at = 0;
  HG_RETURN_IF_ERROR(writer_.Write({&context, body.size()}, [&](std::string& group) {
    if (history_.Conflicts(space, reads, read_at)) {
      return Aborted("another transaction wrote what this one read");
    }
    at = ++timestamp_;
    history_.Record(space, at, writes);
    AddPlacements(space, writes, group);
    EncodeEntry({.type = Entry::Type::kCommit, .space = space, .number = at, .body = body}, group);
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
    for (const auto& [predicate, tablet] : writes.tablets) open.predicates.insert(predicate);
    AddPlacements(open.space, writes, group);
    EncodeEntry({Entry::Type::kStagePart, open.space, stage, open.parts++, body}, group);
    return OkStatus();
  });
}

StatusOr<Timestamp> Sequencer::CommitStage(RequestContext& context, StageId stage, uint64_t parts) {
  Timestamp at = 0;
  HG_RETURN_IF_ERROR(writer_.Write({.context = &context, .alone = true}, [&](std::string& group) {
    const std::lock_guard lock(stages_mutex_);
    const auto found = stages_.find(stage);
    if (found == stages_.end() || found->second.parts != parts) return StageLost();
    const Stage& open = found->second;
    at = ++timestamp_;
    history_.Record(open.space, at, open.clears);
    for (const NodeId predicate : open.predicates) {
      history_.RecordWholeTablet(open.space, at, predicate);
    }
    std::string clears;
    EncodeWriteSet(open.clears, clears);
    EncodeEntry({Entry::Type::kCommitStaged, open.space, stage, at, clears}, group);
    stages_.erase(found);
    return OkStatus();
  }));
  return at;
}

void Sequencer::DiscardStage(StageId stage) {
  const auto add = [&](std::string& group) {
    const std::lock_guard lock(stages_mutex_);
    if (stages_.erase(stage) != 0) {
      EncodeEntry({.type = Entry::Type::kDiscardStaged, .stage = stage}, group);
    }
    return OkStatus();
  };
  writer_.Write({.alone = true}, add).IgnoreError();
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
