#include "storage/index_states.h"

#include "base/bytes.h"

namespace hopgraph::storage {
namespace {

constexpr double kFractionScale = 1e6;

}  // namespace

std::string EncodeIndexState(const IndexState& state) {
  std::string bytes(1, static_cast<char>(state.complete));
  PutVarint(bytes, state.since);
  PutVarint(bytes, state.next_subject);
  PutVarint(bytes, static_cast<uint64_t>(state.fraction * kFractionScale));
  return bytes;
}

StatusOr<IndexState> DecodeIndexState(std::string_view bytes) {
  ByteReader in(bytes);
  const IndexState state{
      .complete = in.Byte() != 0,
      .since = in.Varint(),
      .next_subject = in.Varint(),
      .fraction = std::min(static_cast<double>(in.Varint()) / kFractionScale, 1.0)};
  if (!in.ok()) return DataLoss("the state of a token index is cut short");
  return state;
}

std::optional<IndexState> IndexStates::Find(const FamilyId& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = states_.find(id);
  return found == states_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Family> IndexStates::FamiliesOf(Namespace space, NodeId predicate) const {
  const std::lock_guard lock(mutex_);
  std::vector<Family> families;
  for (auto next = states_.lower_bound({space, predicate});
       next != states_.end() && next->first.space == space && next->first.predicate == predicate;
       ++next) {
    families.push_back(next->first.family);
  }
  return families;
}

std::vector<FamilyId> IndexStates::Incomplete() const {
  const std::lock_guard lock(mutex_);
  std::vector<FamilyId> ids;
  for (const auto& [id, state] : states_) {
    if (!state.complete) ids.push_back(id);
  }
  return ids;
}

std::vector<IndexBuild> IndexStates::Builds() const {
  const std::lock_guard lock(mutex_);
  std::vector<IndexBuild> builds;
  builds.reserve(states_.size());
  for (const auto& [id, state] : states_) {
    builds.push_back({id.space, id.predicate, TokenizerOf(id.family),
                      state.complete ? 1 : state.fraction, state.complete});
  }
  return builds;
}

void IndexStates::Put(const FamilyId& id, IndexState state) {
  const std::lock_guard lock(mutex_);
  if (state.generation == 0) state.generation = ++generations_;
  states_[id] = state;
}

void IndexStates::Erase(const FamilyId& id) {
  const std::lock_guard lock(mutex_);
  states_.erase(id);
}

}  // namespace hopgraph::storage
