#include "coordinator/watched_reads.h"

#include <algorithm>

#include "base/unique.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

// Past this many nodes a query watches whole predicates, which bounds its memory and the time that
// each commit takes.
constexpr size_t kMostWatchedNodes = 16'384;

void AppendNodesOf(const Column& terms, std::vector<NodeId>& nodes) {
  for (size_t row = 0; row < terms.size(); ++row) {
    if (terms.kind(row) == Kind::kNode) nodes.push_back(terms[row].payload);
  }
}

void SortNodes(TouchedNodes& place) {
  SortUnique(place.subjects);
  SortUnique(place.objects);
}

}  // namespace

WrittenPlaces WrittenPlaces::Of(std::span<const LoggedCommit* const> commits) {
  WrittenPlaces written{.newest = commits.back()->timestamp};
  for (const LoggedCommit* commit : commits) {
    const WriteSet& writes = commit->writes;
    written.everywhere |= commit->is_load || commit->alters_schema || writes.clear_default_graph ||
                          writes.clear_named_graphs || writes.clear_registry;
    for (const auto& [predicate, edits] : writes.tablets) {
      Tablet& tablet = written.tablets[predicate];
      tablet.all |= edits.clear_default_graph;
      tablet.any_object |= edits.cleared.size() > 0;
      AppendNodesOf(edits.cleared.subjects, tablet.subjects);
      for (const Statements* statements : {&edits.erased, &edits.inserted}) {
        AppendNodesOf(statements->subjects, tablet.subjects);
        AppendNodesOf(statements->objects, tablet.objects);
      }
    }
  }
  for (auto& [predicate, tablet] : written.tablets) SortNodes(tablet);
  return written;
}

void WatchedReads::AddRow(Term predicate, Term subject, Term object) {
  for (const Term term : {predicate, subject, object}) {
    rows_.AppendCopy(term.is_literal() ? Term{} : term);
  }
}

void WatchedReads::Add(const Relation& relation) {
  ForEachRead(relation, [this](const PatternRead& read) {
    const Column* const nodes = read.subjects != nullptr ? read.subjects : read.objects;
    if (nodes == nullptr || read.subject.bound() ||
        rows_.size() / 3 + nodes->size() > kMostWatchedNodes) {
      return AddRow(read.predicate, read.subject, read.object);
    }
    for (size_t row = 0; row < nodes->size(); ++row) {
      const Term node = (*nodes)[row];
      nodes == read.subjects ? AddRow(read.predicate, node, {}) : AddRow(read.predicate, {}, node);
    }
  });
}

Status WatchedReads::Resolve(RequestContext& context, Snapshot& snapshot) {
  timestamp_ = snapshot.timestamp();
  id_limit_ = snapshot.id_limit();
  HG_ASSIGN_OR_RETURN(const Column rows, snapshot.names().ToIds(context, rows_, id_limit_));
  const auto node_at = [&](size_t row) {
    const Term term = rows[row];
    return term.kind == Kind::kNode ? term.payload : term.bound() ? kUnknownNode : kAnyNode;
  };
  for (size_t row = 0; row < rows.size(); row += 3) {
    TouchedNodes& place = places_[node_at(row)];
    if (const NodeId subject = node_at(row + 1); subject != kAnyNode) {
      place.subjects.push_back(subject);
    } else if (const NodeId object = node_at(row + 2); object != kAnyNode) {
      place.objects.push_back(object);
    } else {
      place.all = true;
    }
  }
  for (auto& [predicate, place] : places_) SortNodes(place);
  rows_ = {};
  return OkStatus();
}

bool WatchedReads::IsUnknown(NodeId node) const { return node >= id_limit_ && !IsUidNode(node); }

bool WatchedReads::Meet(const std::vector<NodeId>& read, const std::vector<NodeId>& written) const {
  if (std::ranges::binary_search(read, kUnknownNode)) {
    const auto next = std::ranges::lower_bound(written, id_limit_);
    if (next != written.end() && IsUnknown(*next)) return true;
  }
  const bool fewer_read = read.size() < written.size();
  return std::ranges::any_of(fewer_read ? read : written, [&](NodeId node) {
    return std::ranges::binary_search(fewer_read ? written : read, node);
  });
}

bool WatchedReads::Meet(NodeId predicate, const WrittenPlaces::Tablet& written) const {
  const auto found = places_.find(predicate);
  if (found == places_.end()) return false;
  const TouchedNodes& read = found->second;
  return read.all || written.all || (written.any_object && !read.objects.empty()) ||
         Meet(read.subjects, written.subjects) || Meet(read.objects, written.objects);
}

bool WatchedReads::AreTouchedBy(const WrittenPlaces& written) const {
  if (written.newest <= timestamp_) return false;
  return written.everywhere || std::ranges::any_of(written.tablets, [&](const auto& entry) {
           const auto& [predicate, tablet] = entry;
           return Meet(predicate, tablet) || Meet(kAnyNode, tablet) ||
                  (IsUnknown(predicate) && Meet(kUnknownNode, tablet));
         });
}

size_t WatchedReads::bytes() const {
  size_t bytes = 0;
  for (const auto& [predicate, place] : places_) {
    bytes += 2 * sizeof place +
             (place.subjects.capacity() + place.objects.capacity()) * sizeof predicate;
  }
  return bytes;
}

}  // namespace hopgraph
