#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <shared_mutex>
#include <string>
#include <vector>

#include "catalog/schema.h"

namespace hopgraph {

// The schema of one namespace at every epoch. Each name has its own list of versions, so a change
// copies no other entry and a view of any epoch is only a number. Thread-safe.
class SchemaHistory {
 public:
  SchemaHistory();
  SchemaHistory(const SchemaHistory&) = delete;
  SchemaHistory& operator=(const SchemaHistory&) = delete;

  // Epochs ascend.
  void Apply(uint64_t epoch, SchemaChange change);

  // The schema after the changes through `epoch`. It must not outlive this history.
  std::shared_ptr<const SchemaView> At(uint64_t epoch) const;
  // The predicates of type password in that schema.
  std::vector<NodeId> Passwords(uint64_t epoch) const;
  // True if the rules of the predicate changed after `epoch`. A finished index changes none.
  bool ChangedAfter(NodeId predicate, uint64_t epoch) const;
  // The predicates that now have an index that is not ready, ascending.
  std::vector<NodeId> Building() const;

 private:
  class View;

  template <class Entry>
  struct Versions {
    struct Version {
      uint64_t epoch;
      std::unique_ptr<const Entry> entry;  // Null once it is dropped.
    };
    const Entry* At(uint64_t epoch) const;

    std::vector<Version> versions;
    uint64_t rules_epoch = 0;
  };
  template <class Entry>
  using ByName = std::map<std::string, Versions<Entry>, std::less<>>;

  void Put(uint64_t epoch, PredicateSchema predicate);
  void Drop(uint64_t epoch, Versions<PredicateSchema>& predicate);

  mutable std::shared_mutex mutex_;
  ByName<PredicateSchema> predicates_;
  ByName<TypeSchema> types_;
  absl::flat_hash_map<NodeId, const Versions<PredicateSchema>*> by_id_;
  std::set<NodeId> ever_passwords_;
  std::set<NodeId> building_;
  size_t predicate_count_ = 0;
  std::vector<std::shared_ptr<const SchemaView>> views_;  // One for each epoch, from 0.
};

}  // namespace hopgraph
