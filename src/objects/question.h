// What each kind of read asks of an entry.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/status.h"
#include "objects/entry.h"
#include "objects/lookups.h"

namespace hopgraph::objects {

namespace v1 {
class Read;
}

// A read, checked. It points into its message.
struct Question {
  enum class Type : uint8_t { kObject, kCount, kWindow, kEdges };

  static StatusOr<Question> Of(const v1::Read& read);

  // How many of the newest associations an entry should have for this. 0 if no entry would help.
  size_t RowsWanted() const;
  // Sets `wire` to the encoded ReadResult, if `entry` has enough for that.
  bool AnswerFrom(const CacheEntry& entry, std::string& wire) const;

  Type type = Type::kObject;
  NodeId node = 0;
  std::string_view list;  // The type of the associations.
  Window window;          // Of kEdges, only the times count.
  std::span<const uint64_t> id2s;
};

}  // namespace hopgraph::objects
