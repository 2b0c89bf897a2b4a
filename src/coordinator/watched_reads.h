// Whether commits could have changed the result of a live query.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "cluster/archive.h"
#include "coordinator/pattern_reads.h"

namespace hopgraph {

// The statements of one predicate, by their nodes. Both lists ascend.
struct TouchedNodes {
  friend bool operator==(const TouchedNodes&, const TouchedNodes&) = default;

  bool all = false;
  std::vector<NodeId> subjects;
  std::vector<NodeId> objects;
};

// Where some commits of one namespace have written.
struct WrittenPlaces {
  struct Tablet : TouchedNodes {
    bool any_object = false;  // A subject was cleared, without its objects being listed.
  };

  // `commits` must not be empty.
  static WrittenPlaces Of(std::span<const LoggedCommit* const> commits);

  Timestamp newest = 0;
  bool everywhere = false;
  std::map<NodeId, Tablet> tablets;
};

// What one run of a query could depend on.
class WatchedReads final : public ReadObserver {
 public:
  void Add(const Relation& relation) override;
  // For what drops a name that has no id before any pattern sees it, as DESCRIBE does.
  void AddUnknownSubjects() { places_[kAnyNode].subjects.push_back(kUnknownNode); }
  // Comes after the last Add, with the snapshot that was read.
  Status Resolve(RequestContext& context, Snapshot& snapshot);

  Timestamp timestamp() const { return timestamp_; }
  bool AreTouchedBy(const WrittenPlaces& written) const;
  bool HasPlacesOf(const WatchedReads& other) const { return places_ == other.places_; }
  size_t bytes() const;

 private:
  // No node has these ids. The second stands for all the names that had none in the snapshot.
  static constexpr NodeId kAnyNode = 0;
  static constexpr NodeId kUnknownNode = kFirstNodeId - 1;

  void AddRow(Term predicate, Term subject, Term object);
  bool IsUnknown(NodeId node) const;
  bool Meet(const std::vector<NodeId>& read, const std::vector<NodeId>& written) const;
  bool Meet(NodeId predicate, const WrittenPlaces::Tablet& written) const;

  Column rows_;  // Until Resolve: a predicate, a subject and an object, in turn.
  std::map<NodeId, TouchedNodes> places_;  // By predicate.
  Timestamp timestamp_ = 0;
  NodeId id_limit_ = 0;
};

}  // namespace hopgraph
