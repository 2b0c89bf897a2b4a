#include "objects/question.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <bit>

#include "base/unique.h"
#include "objects/fields.h"
#include "objects/limits.h"
#include "proto/objects.pb.h"

namespace hopgraph::objects {
namespace {

constexpr size_t kFewestRows = 64;

template <class Message>
StatusOr<Question> OfList(Question::Type type, const Message& read) {
  if (read.type().empty()) return InvalidArgument("the association's type is missing");
  Question question{.type = type, .list = read.type()};
  HG_ASSIGN_OR_RETURN(question.node, NodeOfId(read.id1()));
  if constexpr (requires { read.high(); }) {
    if (read.has_high()) question.window.high = read.high();
    if (read.has_low()) question.window.low = read.low();
  }
  if constexpr (requires { read.limit(); }) {
    if (read.limit() == 0 || read.limit() > kMostAssociations) {
      return InvalidArgument("the limit must be from 1 to {}", kMostAssociations);
    }
    question.window.limit = read.limit();
  }
  if constexpr (requires { read.position(); }) question.window.skip = read.position();
  if constexpr (requires { read.id2s(); }) {
    question.id2s = {read.id2s().data(), static_cast<size_t>(read.id2s_size())};
    if (question.id2s.size() > kMostAssociations) {
      return InvalidArgument("it names more than {} associations", kMostAssociations);
    }
  }
  return question;
}

// The rows of an entry that are between the times of a window.
struct RowsBetween {
  RowsBetween(const CacheEntry& entry, const Window& window)
      : begin(FirstWhere(entry, [&](int64_t time) { return time <= window.high; })),
        end(std::max(begin, FirstWhere(entry, [&](int64_t time) { return time < window.low; }))),
        are_all(entry.whole() || end < entry.rows.size()) {}

  template <class Test>
  static size_t FirstWhere(const CacheEntry& entry, Test test) {
    const auto before = [&](const CacheEntry::Row& row) { return !test(row.time); };
    return std::ranges::partition_point(entry.rows, before) - entry.rows.begin();
  }

  const size_t begin;
  const size_t end;
  const bool are_all;  // The rest of the list has none.
};

bool AnswerWindow(const Window& window, const CacheEntry& entry, std::string& wire) {
  if (window.skip >= entry.count) return true;
  const RowsBetween rows(entry, window);
  const size_t begin = rows.begin + window.skip;
  if (!rows.are_all && begin + window.limit > rows.end) return false;
  wire = entry.WireOf(begin, std::min(rows.end, begin + window.limit));
  return true;
}

bool AnswerEdges(const Question& question, const CacheEntry& entry, std::string& wire) {
  absl::InlinedVector<uint64_t, 8> wanted(question.id2s.begin(), question.id2s.end());
  SortUnique(wanted);
  const RowsBetween rows(entry, question.window);
  size_t missing = wanted.size();
  wire.clear();
  for (size_t row = rows.begin; row < rows.end && missing > 0; ++row) {
    if (!std::ranges::binary_search(wanted, entry.rows[row].id2)) continue;
    wire += entry.WireOf(row, row + 1);
    --missing;
  }
  return rows.are_all || missing == 0;
}

}  // namespace

StatusOr<Question> Question::Of(const v1::Read& read) {
  switch (read.kind_case()) {
    case v1::Read::kGetObject: {
      HG_ASSIGN_OR_RETURN(const NodeId node, NodeOfId(read.get_object().id()));
      return Question{.node = node};
    }
    case v1::Read::kGetAssociations:
      return OfList(Type::kEdges, read.get_associations());
    case v1::Read::kCountAssociations:
      return OfList(Type::kCount, read.count_associations());
    case v1::Read::kRange:
      return OfList(Type::kWindow, read.range());
    case v1::Read::kTimeRange:
      return OfList(Type::kWindow, read.time_range());
    default:
      return InvalidArgument("it is of no known kind");
  }
}

size_t Question::RowsWanted() const {
  if (window.skip > kMostAssociations - window.limit) return 0;
  return std::clamp(std::bit_ceil(window.skip + window.limit), kFewestRows, kMostAssociations);
}

bool Question::AnswerFrom(const CacheEntry& entry, std::string& wire) const {
  if (type == Type::kWindow) return AnswerWindow(window, entry, wire);
  if (type == Type::kEdges) return AnswerEdges(*this, entry, wire);
  if (type == Type::kObject) {
    wire = entry.wire;
    return true;
  }
  v1::ReadResult result;
  result.set_count(entry.count);
  return result.SerializeToString(&wire);
}

}  // namespace hopgraph::objects
