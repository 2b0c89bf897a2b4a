// What a node answers about the pieces that it holds. For this folder's .cc files only. The replica
// must have applied what a header asks for.
#pragma once

#include "cluster/rpc.h"
#include "txn/replica.h"

namespace hopgraph {

PlacementPoint PlacementOf(const internode::Header& header);

// What the header's replica set held at its snapshot. Fails unless this node is a member, so that
// it answers only for the timestamps at which it held a piece.
StatusOr<ViewScope> ScopeOf(const Replica& replica, const internode::Header& header);

StatusOr<PieceChunk> ReadOwnChunk(const Replica& replica, const internode::Header& header,
                                  const internode::ChunkRequest& request);
// Fails with Aborted for a piece of the dictionary that has left since the header's snapshot.
StatusOr<PieceHash> HashOwnPiece(const RequestContext& context, const Replica& replica,
                                 const internode::Header& header, const TabletPiece& piece);
// Lists the copies that are done, once they are durable, and if asked, the sizes of the pieces.
Status ReportPieces(Replica& replica, bool measure, internode::ReportReply& reply);

}  // namespace hopgraph
