#include "cluster/piece_calls.h"

#include "cluster/placed_names.h"
#include "dictionary/name_pages.h"

namespace hopgraph {

PlacementPoint PlacementOf(const internode::Header& header) {
  return {header.catalog_version(), header.timestamp()};
}

StatusOr<ViewScope> ScopeOf(const Replica& replica, const internode::Header& header) {
  const Catalog& catalog = replica.catalog();
  if (!catalog.IsMember(header.replica_set(), replica.id())) {
    return Unavailable("it does not hold these pieces");
  }
  return [&catalog, space = header.space(), set = header.replica_set(),
          at = PlacementOf(header)](NodeId predicate) {
    // A tablet that has not been placed has only the caller's pending writes.
    return catalog.PiecesOf({space, predicate}, at).empty()
               ? SubjectRanges::All()
               : catalog.SubjectsOf({space, predicate}, set, at);
  };
}

StatusOr<PieceChunk> ReadOwnChunk(const Replica& replica, const internode::Header& header,
                                  const internode::ChunkRequest& request) {
  const NodeId predicate = request.subjects().predicate();
  const SubjectRange subjects{request.subjects().first(), request.subjects().last()};
  HG_ASSIGN_OR_RETURN(const ViewScope scope, ScopeOf(replica, header));
  if (!scope(predicate).Covers(subjects)) return Unavailable("it does not hold that piece");
  if (predicate != kDictionary) {
    return ReadStatementChunk(*replica.store().View(header.space(), header.timestamp()), predicate,
                              subjects);
  }
  StatusOr<PieceChunk> chunk;
  HG_RETURN_IF_ERROR(
      ReadOwnNames(replica, header.space(), SubjectRanges(subjects), [&](Dictionary& names) {
        return (chunk = ReadNameChunk(names, header.space(), header.id_limit(), subjects)).status();
      }));
  return chunk;
}

StatusOr<PieceHash> HashOwnPiece(const RequestContext& context, const Replica& replica,
                                 const internode::Header& header, const TabletPiece& piece) {
  SubjectRanges subjects(piece.subjects);
  if (piece.tablet.predicate != kDictionary) {
    const auto view = replica.store().View(header.space(), header.timestamp(), nullptr,
                                           [&](NodeId) { return subjects; });
    return HashStatements(context, *view, piece.tablet.predicate);
  }
  StatusOr<PieceHash> hash;
  HG_RETURN_IF_ERROR(ReadOwnNames(replica, header.space(), subjects, [&](Dictionary& names) {
    return (hash = HashNames(context, names, header.id_limit(), piece.subjects)).status();
  }));
  return hash;
}

namespace {

StatusOr<PieceSize> MeasureOwnPiece(const Replica& replica, const TabletPiece& piece) {
  const auto [space, predicate] = piece.tablet;
  if (predicate != kDictionary) {
    return replica.store().Measure(space, replica.timestamp(), predicate, piece.subjects);
  }
  const uint64_t names = CountNames(piece.subjects, replica.progress().id_limit(space));
  const NodeId middle = piece.subjects.first + names / 2 / kIdsPerPage * kIdsPerPage;
  return PieceSize{names, middle > piece.subjects.first ? middle : 0};
}

}  // namespace

Status ReportPieces(Replica& replica, bool measure, internode::ReportReply& reply) {
  for (const IncomingCopy& copy : replica.holdings().Copies()) {
    if (!copy.done) continue;
    internode::ReportReply::Copy& finished = *reply.add_finished_copies();
    SetPiece(copy.piece.tablet, copy.piece.subjects, *finished.mutable_piece());
    finished.set_began(copy.piece.copy.began);
  }
  if (!reply.finished_copies().empty()) HG_RETURN_IF_ERROR(replica.SyncCopies());
  if (!measure) return OkStatus();
  const ServerId self = replica.id();
  for (const TabletPiece& piece : replica.catalog().AllPieces()) {
    if (!replica.catalog().IsMember(piece.holders, self)) continue;
    const StatusOr<PieceSize> measured = MeasureOwnPiece(replica, piece);
    if (!measured.ok()) continue;  // Another holder's will do, and damage is reported by itself.
    internode::ReportReply::Size& size = *reply.add_sizes();
    SetPiece(piece.tablet, piece.subjects, *size.mutable_piece());
    size.set_statements(measured->statements);
    size.set_middle(measured->middle);
  }
  return OkStatus();
}

}  // namespace hopgraph
