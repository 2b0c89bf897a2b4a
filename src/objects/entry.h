// An object or a part of a list, in the form in which it is cached and sent.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"

namespace hopgraph {
class SchemaView;
}

namespace hopgraph::objects {

struct Found;

// Immutable once it is shared.
struct CacheEntry {
  struct Row {
    uint64_t id2;
    int64_t time;
    size_t end;  // In `wire`.
  };

  bool whole() const { return rows.size() == count; }
  // The encoded ReadResult with the rows [begin, end).
  std::string_view WireOf(size_t begin, size_t end) const {
    if (begin >= end) return {};
    const size_t first = begin == 0 ? 0 : rows[begin - 1].end;
    return std::string_view(wire).substr(first, rows[end - 1].end - first);
  }
  size_t bytes() const {
    return sizeof *this + type.capacity() + wire.capacity() + rows.capacity() * sizeof(Row);
  }

  Timestamp at = 0;  // The snapshot that it was read from.
  NodeId node = 0;
  NodeId predicate = 0;  // 0 for an object.
  std::string type;      // Empty for an object.
  std::string wire;      // An encoded ReadResult.
  std::vector<Row> rows;
  uint64_t count = 0;  // Of the whole list.
};

using EntryPtr = std::shared_ptr<const CacheEntry>;

// These fill `wire`, and the second `rows` and `count` too.
void EncodeObject(const Found& found, const SchemaView& schema, CacheEntry& entry);
void EncodeList(const Found& found, CacheEntry& entry);

}  // namespace hopgraph::objects
