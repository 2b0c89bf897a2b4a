#include "backup/writer.h"

#include <set>

#include "backup/space_contexts.h"
#include "term/column_codec.h"

namespace hopgraph {
namespace {

using Type = LogEntry::Type;

class BackupWriter {
 public:
  BackupWriter(RequestContext& context, const Archive& archive, const BackupSink& sink)
      : context_(context), contexts_(context), archive_(archive), sink_(sink) {}

  Status Write(const std::optional<HistoryPlace>& since) {
    HG_ASSIGN_OR_RETURN(at_, archive_.Now(context_));
    HG_RETURN_IF_ERROR(PutEnd(kBackupHead, since.value_or(HistoryPlace())));
    HG_RETURN_IF_ERROR(since ? PutChanges(*since) : PutEverything());
    HG_RETURN_IF_ERROR(PutEnd(kBackupTail, HistoryPlace::Of(at_)));
    return sink_(pending_);
  }

 private:
  Status Put(const LogEntry& entry) {
    constexpr size_t kPieceBytes = 256 << 10;
    EncodeEntry(entry, pending_);
    HG_RETURN_IF_ERROR(context_.Check());
    return pending_.size() < kPieceBytes ? OkStatus() : sink_(std::exchange(pending_, {}));
  }

  Status PutEnd(Type type, const HistoryPlace& place) {
    std::string body;
    PutPlace(body, place);
    return Put({.type = type, .number = kBackupFormat, .body = body});
  }

  // From `place` to `at_`.
  Status PutChanges(HistoryPlace place) {
    const auto not_kept = [](std::string_view why) {
      return Status(absl::StatusCode::kOutOfRange, std::string(why));
    };
    const HistoryPlace end = HistoryPlace::Of(at_);
    while (place.index != 0 && place.index < end.index) {
      HG_ASSIGN_OR_RETURN(const auto groups, archive_.ReadHistory(context_, place, {}));
      for (const HistoryGroup& group : groups) {
        if (group.end.index > end.index) break;
        place = group.end;
        for (ByteReader in(group.entries); !in.rest().empty();) {
          const LogEntry entry = DecodeEntry(in);
          if (entry.type == Type::kCommitStaged) return not_kept("a large load has run since then");
          if (entry.type == Type::kCatalog || entry.type == Type::kBind ||
              entry.type == Type::kLeaseUids || entry.type == Type::kCommit) {
            HG_RETURN_IF_ERROR(Put(entry));
          }
        }
      }
    }
    return place == end && place.index != 0 ? OkStatus()
                                            : not_kept("the store has another history");
  }

  Status PutEverything() {
    const Progress start = at_;
    const std::string catalog = archive_.catalog().Changes(0, start.catalog_version);
    HG_RETURN_IF_ERROR(Put({.type = Type::kCatalog, .body = catalog}));
    for (const SpaceProgress& space : start.spaces) {
      std::string uids;
      EncodeUidState(space.uids, uids);
      HG_RETURN_IF_ERROR(Put({.type = Type::kLeaseUids, .space = space.space, .body = uids}));
      HG_RETURN_IF_ERROR(PutNames(space));
    }
    std::set<TabletId> tablets;
    for (const TabletPiece& piece :
         archive_.catalog().AllPieces({start.catalog_version, start.timestamp})) {
      if (piece.tablet.predicate != kDictionary) tablets.insert(piece.tablet);
    }
    for (const TabletId tablet : tablets) HG_RETURN_IF_ERROR(PutStatements(tablet));
    return OkStatus();
  }

  Status PutNames(const SpaceProgress& space) {
    for (NodeId first = kFirstNodeId; first < space.id_limit;) {
      HG_ASSIGN_OR_RETURN(const PieceChunk chunk, ReadChunk({space.space, kDictionary}, first));
      if (chunk.names.empty()) return DataLoss("the name of node {} is missing", first);
      const size_t count = std::min<uint64_t>(
          chunk.names.size(), space.id_limit - first);  // A newer snapshot may have more.
      std::string body;
      EncodeColumn(chunk.names, 0, count, body);
      HG_RETURN_IF_ERROR(
          Put({.type = Type::kBind, .space = space.space, .number = first, .body = body}));
      first += count;
    }
    return OkStatus();
  }

  Status PutStatements(TabletId tablet) {
    for (NodeId first = 0;;) {
      StatusOr<PieceChunk> chunk = ReadChunk(tablet, first);
      if (absl::IsFailedPrecondition(chunk.status())) {
        HG_RETURN_IF_ERROR(MoveOn());
        chunk = ReadChunk(tablet, first);
      }
      HG_RETURN_IF_ERROR(chunk.status());
      if (!chunk->statements.empty()) {
        WriteSet writes;
        writes.tablets[tablet.predicate] = std::move(chunk->statements);
        std::string body;
        EncodeWriteSet(writes, body);
        HG_RETURN_IF_ERROR(Put({.type = Type::kCommit, .space = tablet.space, .body = body}));
      }
      if (chunk->last == SubjectRange::kLastSubject) return OkStatus();
      first = chunk->last + 1;
    }
  }

  StatusOr<PieceChunk> ReadChunk(TabletId tablet, NodeId first) {
    StatusOr<PieceChunk> chunk = archive_.ReadChunk(contexts_[tablet.space], tablet, first, at_);
    if (tablet.predicate != kDictionary || !absl::IsAborted(chunk.status())) return chunk;
    // The names have moved. They are the same in every snapshot.
    HG_ASSIGN_OR_RETURN(const Progress now, archive_.Now(context_));
    return archive_.ReadChunk(contexts_[tablet.space], tablet, first, now);
  }

  // For a backup that outlasts its snapshot. The changes bring what is written so far to a new one,
  // and in the rest they make nothing that its chunks will not have.
  Status MoveOn() {
    const HistoryPlace place = HistoryPlace::Of(at_);
    HG_ASSIGN_OR_RETURN(at_, archive_.Now(context_));
    Status moved = PutChanges(place);
    if (!absl::IsOutOfRange(moved)) return moved;
    return Aborted("the backup outlasted its snapshot, and {}", Message(moved));
  }

  RequestContext& context_;
  SpaceContexts contexts_;
  const Archive& archive_;
  const BackupSink& sink_;
  Progress at_;
  std::string pending_;
};

}  // namespace

Status WriteBackup(RequestContext& context, const Archive& archive,
                   const std::optional<HistoryPlace>& since, const BackupSink& sink) {
  return BackupWriter(context, archive, sink).Write(since);
}

}  // namespace hopgraph
