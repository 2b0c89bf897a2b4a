#include "txn/name_binder.h"

#include "term/column_codec.h"
#include "term/uid.h"
#include "txn/entry.h"

namespace hopgraph {

NodeId NameBinder::Begin(Namespace space) {
  const std::lock_guard lock(mutex_);
  return *lookups_[space].insert(replica_.progress().id_limit(space));
}

void NameBinder::End(Namespace space, NodeId id_limit) {
  const std::lock_guard lock(mutex_);
  std::multiset<NodeId>& limits = lookups_[space];
  limits.erase(limits.find(id_limit));
}

void NameBinder::Forget(Namespace space, Recent& recent) {
  std::unique_lock lock(mutex_);
  const NodeId seen_by_all = *lookups_[space].begin();  // The caller's own lookup is among them.
  lock.unlock();
  if (seen_by_all >= recent.next) {
    recent = {seen_by_all, seen_by_all};
    return;
  }
  while (recent.first + recent.batches.front().size() <= seen_by_all) {
    const Column& names = recent.batches.front();
    for (size_t row = 0; row < names.size(); ++row) recent.ids.erase(names[row]);
    recent.first += names.size();
    recent.batches.pop_front();
  }
}

Status NameBinder::Bind(Namespace space, Column& terms, std::string& group) {
  Recent& recent = recent_[space];
  Forget(space, recent);
  const NodeId first = recent.next;
  if (first + terms.size() > kNamedNodeLimit) {
    return ResourceExhausted("a namespace holds at most {} named nodes", kNamedNodeLimit);
  }
  Column fresh;
  Column bound;
  bound.Reserve(terms.size());
  bound.RetainOwnersOf(terms);
  for (size_t row = 0; row < terms.size(); ++row) {
    Term term = terms[row];
    if (term.kind == Kind::kName) {
      const auto known = recent.ids.lazy_emplace(term, [&](const auto& construct) {
        fresh.AppendCopy(term);
        construct(fresh[fresh.size() - 1], recent.next++);
      });
      term = Term::Node(known->second);
    }
    bound.Append(term);
  }
  terms = std::move(bound);
  if (fresh.empty()) return OkStatus();
  std::string body;
  EncodeColumn(fresh, body);
  EncodeEntry({.type = LogEntry::Type::kBind, .space = space, .number = first, .body = body},
              group);
  recent.batches.push_back(std::move(fresh));
  return OkStatus();
}

}  // namespace hopgraph
