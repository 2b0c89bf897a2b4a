// Runs of subjects, by which a tablet is divided into pieces.
#pragma once

#include <absl/container/inlined_vector.h>

#include <limits>

#include "base/ids.h"
#include "catalog/family.h"

namespace hopgraph {

// Both ends belong to it.
struct SubjectRange {
  static constexpr NodeId kLastSubject = std::numeric_limits<NodeId>::max();

  NodeId first = 0;
  NodeId last = kLastSubject;

  bool Contains(NodeId subject) const { return first <= subject && subject <= last; }
  friend bool operator==(const SubjectRange&, const SubjectRange&) = default;
};

// Whether the family's keys are subjects. In every other, its targets are.
constexpr bool IsKeyedBySubject(Family family) {
  return family == Family::kForward || family == Family::kNamedForward ||
         family == Family::kFacets || family == Family::kByTime;
}

// Ascending ranges, of which no two touch.
class SubjectRanges {
 public:
  SubjectRanges() = default;
  explicit SubjectRanges(SubjectRange range) : ranges_{range} {}
  static SubjectRanges All() { return SubjectRanges(SubjectRange{}); }

  // `range` must lie above all the others.
  void Add(SubjectRange range) {
    if (!empty() && ranges_.back().last + 1 == range.first) {
      ranges_.back().last = range.last;
    } else {
      ranges_.push_back(range);
    }
  }

  bool empty() const { return ranges_.empty(); }
  bool all() const { return !empty() && ranges_[0] == SubjectRange{}; }
  const SubjectRange* begin() const { return ranges_.data(); }
  const SubjectRange* end() const { return ranges_.data() + ranges_.size(); }

  bool Contains(NodeId subject) const { return Covers({subject, subject}); }
  bool Covers(SubjectRange range) const {
    for (const SubjectRange& own : ranges_) {
      if (range.first <= own.last) return own.first <= range.first && range.last <= own.last;
    }
    return false;
  }

  SubjectRanges Complement() const {
    SubjectRanges gaps;
    NodeId next = 0;
    for (const SubjectRange& own : ranges_) {
      if (own.first > next) gaps.Add({next, own.first - 1});
      if (own.last == SubjectRange::kLastSubject) return gaps;
      next = own.last + 1;
    }
    gaps.Add({.first = next});
    return gaps;
  }

  friend bool operator==(const SubjectRanges&, const SubjectRanges&) = default;

 private:
  absl::InlinedVector<SubjectRange, 1> ranges_;
};

}  // namespace hopgraph
