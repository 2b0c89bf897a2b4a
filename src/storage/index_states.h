#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/status.h"
#include "storage/keys.h"
#include "storage/store.h"

namespace hopgraph::storage {

struct IndexState {
  bool complete = false;
  Timestamp since = 0;      // When it became complete, or else when it was asked for.
  NodeId next_subject = 0;  // The build has done all before this one.
  double fraction = 0;
  // Tells an index from an earlier one of the same family. Not stored.
  uint64_t generation = 0;
};

std::string EncodeIndexState(const IndexState& state);
StatusOr<IndexState> DecodeIndexState(std::string_view bytes);

// The token families that are kept up. Thread-safe.
class IndexStates {
 public:
  std::optional<IndexState> Find(const FamilyId& id) const;
  std::vector<Family> FamiliesOf(Namespace space, NodeId predicate) const;
  std::vector<FamilyId> Incomplete() const;
  std::vector<IndexBuild> Builds() const;

  // Gives the state a generation if it has none.
  void Put(const FamilyId& id, IndexState state);
  void Erase(const FamilyId& id);

 private:
  mutable std::mutex mutex_;
  std::map<FamilyId, IndexState> states_;
  uint64_t generations_ = 0;
};

}  // namespace hopgraph::storage
