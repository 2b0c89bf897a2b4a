#include "dictionary/name_pages.h"

#include <algorithm>

#include "base/bytes.h"

namespace hopgraph {
namespace {

// Long names end a segment early.
constexpr size_t kSegmentBytes = 64 << 10;

std::string SegmentKey(Namespace space, NodeId first) {
  std::string key = kv::KeyPrefix(kv::Area::kNamesById, space);
  PutBigEndian(key, first);
  return key;
}

}  // namespace

Status SegmentEncoder::Add(std::string_view name, Put put) {
  const size_t shared = std::ranges::mismatch(name, previous_).in1 - name.begin();
  PutVarint(segment_, shared);
  PutSized(segment_, name.substr(shared));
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
  std::string prefix = SegmentKey(space, page * kIdsPerPage);
  prefix.pop_back();
  std::string name;
  return database.Scan(prefix, [&](std::string_view key, std::string_view segment) {
    NodeId id = page * kIdsPerPage + static_cast<uint8_t>(key.back());
    name.clear();
    for (ByteReader in(segment); !in.rest().empty(); ++id) {
      const uint64_t shared = in.Varint();
      const std::string_view suffix = in.Sized();
      if (!in.ok() || shared > name.size()) return DataLoss("the name of node {} is damaged", id);
      name.replace(shared, std::string::npos, suffix);
      visit(id, name);
    }
    return OkStatus();
  });
}

}  // namespace hopgraph
