// A coordinator's cache of objects, and of the counts and newest entries of lists.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "objects/change_marks.h"
#include "objects/entry_store.h"

namespace hopgraph {
class Rights;
}

namespace hopgraph::objects {

// The cache as one audience sees it at one snapshot, which `marks` have caught up with.
struct CacheView {
  // Null unless there is an entry that is the same at this snapshot as at its own.
  EntryPtr Find(NodeId node, std::string_view type) const;

  EntryStore& store;
  const ChangeMarks& marks;
  uint32_t audience;
  Timestamp at;
};

// Callers who may read the same predicates are one audience. An entry is read under their rights
// and shown only to them, so the cache itself checks none. Thread-safe.
class ObjectCache {
 public:
  explicit ObjectCache(MemoryBudget& budget) : budget_(budget), store_(budget), memory_(budget) {}

  ChangeMarks& MarksOf(Namespace space);
  // `rights` are null without access control.
  CacheView View(Namespace space, const Rights* rights, Timestamp at);

 private:
  // A namespace and its readable predicates, or nothing for all.
  using Audience = std::pair<Namespace, std::optional<std::vector<NodeId>>>;

  MemoryBudget& budget_;
  EntryStore store_;

  std::mutex mutex_;  // Guards the rest.
  Reservation memory_;
  std::vector<ChangeMarks::Slot> slots_;  // Empty until the first read.
  std::map<Namespace, ChangeMarks> marks_;
  std::map<Audience, uint32_t> audiences_;
};

}  // namespace hopgraph::objects
