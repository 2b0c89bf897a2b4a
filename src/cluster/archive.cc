#include "cluster/archive.h"

#include <absl/strings/cord.h>

#include "base/child_context.h"
#include "txn/replica.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;

constexpr char kNodeAwayPayload[] = "hopgraph/node-away";

// A call is empty to ask for the progress, or else has a place and the milliseconds to wait.
std::string HistoryCall(const HistoryPlace& after, std::chrono::milliseconds patience) {
  std::string call;
  PutPlace(call, after);
  PutVarint(call, patience.count());
  return call;
}

}  // namespace

Status DecodeCommits(const HistoryGroup& group, std::optional<Namespace> space,
                     std::vector<LoggedCommit>& commits) {
  using Type = LogEntry::Type;
  bool alters_schema = false;
  for (ByteReader in(group.entries); !in.rest().empty();) {
    const LogEntry entry = DecodeEntry(in);
    if (space && entry.space != space) continue;
    alters_schema |= entry.type == Type::kSetIndexes;
    if (entry.type != Type::kCommit && entry.type != Type::kCommitStaged) continue;
    ByteReader body(entry.body);
    HG_ASSIGN_OR_RETURN(WriteSet writes, DecodeWriteSet(body));
    commits.push_back({entry.number, std::move(writes), alters_schema,
                       entry.type == Type::kCommitStaged, entry.space});
  }
  return OkStatus();
}

bool MayBeKeptElsewhere(const Status& error) {
  return error.GetPayload(kNodeAwayPayload).has_value();
}

StatusOr<std::string> AnswerArchiveCall(RequestContext& context, const Replica& replica,
                                        std::string_view call) {
  if (call.empty()) return EncodeProgress(replica.progress());
  ByteReader in(call);
  const HistoryPlace after = GetPlace(in);
  const ChildContext waiting(context,
                             RequestContext::Clock::now() + std::chrono::milliseconds(in.Varint()));
  replica.Await(waiting, after.timestamp + 1, 0).IgnoreError();
  HG_ASSIGN_OR_RETURN(const std::vector<HistoryGroup> groups,
                      replica.change_history().Read(after, HistoryPlace::Of(replica.progress())));
  std::string reply;
  for (const HistoryGroup& group : groups) PutGroup(reply, group);
  return reply;
}

StatusOr<std::string> Archive::AskAnyServer(RequestContext& context,
                                            const std::string& call) const {
  // A node that has lost touch with the log would otherwise say that nothing has happened.
  HG_ASSIGN_OR_RETURN(const SnapshotPoint now, calls_.now(context));
  const std::vector<CatalogServer> servers = catalog().Servers();
  Status unreachable;
  Status not_kept;
  for (size_t tried = 0, first = preferred_; tried < servers.size(); ++tried) {
    const size_t index = (first + tried) % servers.size();
    if (servers[index].state == ServerState::kDropped) continue;
    StatusOr<std::string> reply = calls_.ask_archive(context, servers[index].id, now, call);
    if (reply.ok()) preferred_ = index;
    if (absl::IsOutOfRange(reply.status())) {
      not_kept = reply.status();
    } else if (absl::IsUnavailable(reply.status()) || absl::IsDataLoss(reply.status())) {
      // A node that is only away gives a reason to try again, which a damaged one does not.
      if (!absl::IsUnavailable(unreachable)) unreachable = reply.status();
    } else {
      return reply;
    }
  }
  if (!unreachable.ok()) not_kept.SetPayload(kNodeAwayPayload, {});
  if (!not_kept.ok()) return not_kept;
  return unreachable.ok() ? Unavailable("no storage node has joined") : unreachable;
}

Status Archive::AwaitCatalog(RequestContext& context, Catalog::Version version) const {
  while (catalog().version() < version) {
    HG_RETURN_IF_ERROR(context.Check());
    HG_RETURN_IF_ERROR(calls_.now(context).status());
  }
  return OkStatus();
}

StatusOr<Progress> Archive::Now(RequestContext& context) const {
  HG_ASSIGN_OR_RETURN(const std::string reply, AskAnyServer(context, ""));
  ByteReader in(reply);
  Progress progress = DecodeProgress(in);
  if (!in.ok()) return Internal("a storage node's progress is cut short");
  HG_RETURN_IF_ERROR(AwaitCatalog(context, progress.catalog_version));
  return progress;
}

StatusOr<PieceChunk> Archive::ReadChunk(RequestContext& context, TabletId tablet, NodeId first,
                                        const Progress& at) const {
  for (const TabletPiece& piece : catalog().PiecesOf(tablet, {at.catalog_version, at.timestamp})) {
    if (!piece.subjects.Contains(first)) continue;
    return calls_.read_chunk(context, piece, {first, piece.subjects.last},
                             {at.timestamp, at.id_limit(tablet.space), at.catalog_version});
  }
  return PieceChunk{.last = SubjectRange().last};
}

StatusOr<std::vector<HistoryGroup>> Archive::ReadHistory(RequestContext& context,
                                                         const HistoryPlace& after,
                                                         std::chrono::milliseconds patience) const {
  HG_ASSIGN_OR_RETURN(const std::string reply, AskAnyServer(context, HistoryCall(after, patience)));
  std::vector<HistoryGroup> groups;
  ByteReader in(reply);
  while (!in.rest().empty()) groups.push_back(GetGroup(in));
  if (!in.ok()) return Internal("a storage node's history is cut short");
  if (!groups.empty()) HG_RETURN_IF_ERROR(AwaitCatalog(context, groups.back().catalog_version));
  return groups;
}

StatusOr<std::vector<LoggedCommit>> Archive::ReadCommits(RequestContext& context,
                                                         ChangeCursor& cursor) const {
  if (cursor.place.index == 0) cursor.place.timestamp = cursor.after;
  HG_ASSIGN_OR_RETURN(const std::vector<HistoryGroup> groups,
                      ReadHistory(context, cursor.place, 1s));
  const SchemaHistory& schemas = catalog().Schemas(context.space());
  std::vector<LoggedCommit> commits;
  for (const HistoryGroup& group : groups) {
    if (group.end.timestamp <= cursor.after) continue;
    const size_t first = commits.size();
    HG_RETURN_IF_ERROR(DecodeCommits(group, context.space(), commits));
    for (LoggedCommit& commit : std::span(commits).subspan(first)) {
      for (const uint64_t epoch : {group.catalog_version, Catalog::kNewest}) {
        for (const NodeId id : schemas.Passwords(epoch)) commit.writes.tablets.erase(id);
      }
    }
  }
  std::erase_if(commits, [&](const LoggedCommit& each) { return each.timestamp <= cursor.after; });
  if (!groups.empty())
    cursor = {groups.back().end, std::max(cursor.after, groups.back().end.timestamp)};
  return commits;
}

}  // namespace hopgraph
