#include "dictionary/name_pages.h"

#include "base/bytes.h"
#include "dictionary/front_coding.h"

namespace hopgraph {
namespace {

// Long names end a segment early.
constexpr size_t kSegmentBytes = 64 << 10;

std::string SegmentKey(Namespace space, NodeId first) {
  std::string key = kv::KeyPrefix(kv::Area::kNamesById, space);
  PutBigEndian(key, first);
  return key;
}

std::string NamePagePrefix(Namespace space, uint64_t page) {
  std::string prefix = SegmentKey(space, page * kIdsPerPage);
  prefix.pop_back();
  return prefix;
}

}  // namespace

Status SegmentEncoder::Add(std::string_view name, Put put) {
  PutFrontCoded(segment_, name, previous_);
  previous_ = name;
  ++next_;
  return next_ % kIdsPerPage == 0 || segment_.size() >= kSegmentBytes ? Flush(put) : OkStatus();
}

Status SegmentEncoder::Flush(Put put) {
  if (segment_.empty()) return OkStatus();
  HG_RETURN_IF_ERROR(put(SegmentKey(space_, first_), segment_));
  first_ = next_;
  previous_.clear();
  segment_.clear();
  return OkStatus();
}

Status ReadNamePage(const kv::Database& database, Namespace space, uint64_t page,
                    absl::FunctionRef<void(NodeId id, std::string_view name)> visit) {
  const std::string prefix = NamePagePrefix(space, page);
  std::string name;
  return database.Scan(prefix, [&](std::string_view key, std::string_view segment) {
    NodeId id = page * kIdsPerPage + static_cast<uint8_t>(key.back());
    name.clear();
    for (ByteReader in(segment); !in.rest().empty(); ++id) {
      ReadFrontCoded(in, name);
      if (!in.ok() || id / kIdsPerPage != page) {
        return DataLoss("the name of node {} is damaged", id);
      }
      visit(id, name);
    }
    return OkStatus();
  });
}

Status EraseNamePage(const kv::Database& database, Namespace space, uint64_t page,
                     kv::Batch& batch) {
  return kv::DeleteKeys(database, NamePagePrefix(space, page), batch);
}

}  // namespace hopgraph
