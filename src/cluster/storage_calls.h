#pragma once

#include <functional>
#include <string>

#include "base/request_context.h"
#include "catalog/catalog.h"
#include "txn/piece_contents.h"
#include "txn/snapshot_point.h"

namespace hopgraph {

// How bulk loads and the archive reach the servers, in this process or in others.
struct StorageCalls {
  // Has a server answer a packed call, once it has applied the log through the point.
  using Ask = std::function<StatusOr<std::string>(RequestContext&, ServerId, const SnapshotPoint&,
                                                  std::string)>;

  const Catalog& catalog;
  // As Cluster::TakeSnapshot. It brings `catalog` up to date.
  std::function<StatusOr<SnapshotPoint>(RequestContext&)> now;
  Ask ask_about_tables;  // Reaches AnswerTableCall.
  Ask ask_archive;       // Reaches AnswerArchiveCall.
  // As Peers::ReadChunk.
  std::function<StatusOr<PieceChunk>(RequestContext&, const TabletPiece&, SubjectRange,
                                     const SnapshotPoint&)>
      read_chunk;
};

}  // namespace hopgraph
