#include "loader/scratch.h"

#include <utility>

namespace hopgraph::loader {

Status SpillWriter::Flush() {
  if (piece_.empty()) return OkStatus();
  HG_ASSIGN_OR_RETURN(const Extent extent, spill_.file->Append(piece_));
  spill_.pieces.push_back(extent);
  piece_.clear();
  return OkStatus();
}

StatusOr<Spill> SpillWriter::Finish() {
  HG_RETURN_IF_ERROR(Flush());
  return Spill{spill_.file, std::exchange(spill_.pieces, {})};
}

StatusOr<bool> SpillReader::NextPiece() {
  if (!in_.ok()) return DataLoss("a temporary file of the load is damaged");
  if (next_piece_ == spill_.pieces.size()) return false;
  HG_RETURN_IF_ERROR(spill_.file->Read(spill_.pieces[next_piece_++], piece_));
  in_ = ByteReader(piece_);
  return true;
}

}  // namespace hopgraph::loader
