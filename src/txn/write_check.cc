#include "txn/write_check.h"

namespace hopgraph {
namespace {

constexpr KindSet kNodeKind = KindBit(Kind::kNode);
constexpr KindSet kUnboundKind = KindBit(Kind::kUnbound);

bool HoldsOnly(const Column& column, size_t size, KindSet kinds) {
  return column.size() == size && (size == 0 || (column.kinds() & ~kinds) == 0);
}

bool WellFormed(const Statements& statements) {
  constexpr KindSet kStored = ~(kUnboundKind | KindBit(Kind::kName) | KindBit(Kind::kDigest));
  const size_t size = statements.size();
  return HoldsOnly(statements.subjects, size, kNodeKind) &&
         HoldsOnly(statements.graphs, size, kNodeKind | kUnboundKind) &&
         HoldsOnly(statements.objects, size, kStored);
}

bool WellFormed(const TabletWrites& tablet) {
  constexpr KindSet kOptionalText = kUnboundKind | KindBit(Kind::kString);
  return WellFormed(tablet.erased) && WellFormed(tablet.inserted) &&
         HoldsOnly(tablet.cleared.subjects, tablet.cleared.size(), kNodeKind) &&
         HoldsOnly(tablet.cleared.languages, tablet.cleared.size(), kOptionalText) &&
         (tablet.facets.empty() ||
          HoldsOnly(tablet.facets, tablet.inserted.DefaultGraphSize(), kOptionalText));
}

}  // namespace

Status CheckWriteSize(size_t bytes) {
  if (bytes <= size_t{1} << 30) return OkStatus();
  return ResourceExhausted("an update may write at most 1 GiB; use a load for more");
}

Status CheckWellFormed(const WriteSet& writes) {
  for (const auto& [predicate, tablet] : writes.tablets) {
    if (predicate == 0 || !WellFormed(tablet)) {
      return InvalidArgument("the writes to predicate {} are not statements of nodes", predicate);
    }
  }
  return OkStatus();
}

StatusOr<std::string> CheckAndEncode(const WriteSet& writes) {
  HG_RETURN_IF_ERROR(CheckWellFormed(writes));
  std::string body;
  EncodeWriteSet(writes, body);
  HG_RETURN_IF_ERROR(CheckWriteSize(body.size()));
  return body;
}

}  // namespace hopgraph
