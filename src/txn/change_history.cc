#include "txn/change_history.h"

#include <algorithm>

#include "txn/entry.h"

namespace hopgraph {
namespace {

constexpr uint64_t kMarks = 32;
constexpr size_t kPageBytes = 1 << 20;

std::string GroupKey(uint64_t index_before) {
  return KeyOf(ReplicaKey::kHistory, index_before + 1);
}

Status NotKept() { return {absl::StatusCode::kOutOfRange, "the changes since then are not kept"}; }

}  // namespace

void PutPlace(std::string& out, const HistoryPlace& place) {
  PutVarint(out, place.timestamp);
  PutVarint(out, place.index);
  PutBigEndian(out, place.hash);
}

HistoryPlace GetPlace(ByteReader& in) { return {in.Varint(), in.Varint(), in.BigEndian()}; }

void PutGroup(std::string& out, const HistoryGroup& group) {
  PutPlace(out, group.end);
  PutVarint(out, group.catalog_version);
  PutSized(out, group.entries);
}

HistoryGroup GetGroup(ByteReader& in) {
  return {GetPlace(in), in.Varint(), std::string(in.Sized())};
}

StatusOr<ChangeHistory::State> ChangeHistory::LoadState() const {
  std::string value;
  HG_ASSIGN_OR_RETURN(const bool found, database_.Get(KeyOf(ReplicaKey::kHistory), value));
  if (!found) return State();
  ByteReader in(value);
  State state{in.Varint(), in.Varint()};
  while (!in.rest().empty()) state.marks.push_back({GetPlace(in), in.Varint()});
  if (!in.ok()) return DataLoss("the index of the change history is damaged");
  return state;
}

Status ChangeHistory::Keep(const Progress& before, const Progress& after, std::string_view group,
                           kv::Batch& batch) {
  if (!state_) {
    HG_ASSIGN_OR_RETURN(state_, LoadState());
  }
  auto& [capacity, erased, marks] = *state_;
  bool changed = marks.empty() || wanted_capacity_.value_or(capacity) != capacity;
  capacity = wanted_capacity_.value_or(capacity);
  if (marks.empty()) {
    marks.push_back({HistoryPlace::Of(before), before.position.bytes});
    erased = before.position.index;
  }
  const uint64_t end = after.position.bytes;
  if (end - marks.back().log_bytes >= capacity / kMarks) {
    marks.push_back({HistoryPlace::Of(after), end});
    while (marks.size() > 1 && end - marks[1].log_bytes >= capacity) marks.pop_front();
    changed = true;
  }

  HistoryGroup kept{HistoryPlace::Of(after), after.catalog_version};
  for (ByteReader in(group); !in.rest().empty();) {
    const LogEntry entry = DecodeEntry(in);
    if (entry.type != LogEntry::Type::kStagePart) EncodeEntry(entry, kept.entries);
  }
  std::string value;
  PutBigEndian(value, before.position.hash);
  PutGroup(value, kept);
  batch.Put(GroupKey(before.position.index), value);

  // A little with each group, and never slower than they come, so that no commit waits for much.
  for (uint64_t left = 2 * (end - before.position.bytes) / Record::kHeaderBytes;
       left > 0 && erased < marks[0].place.index; --left) {
    batch.Delete(GroupKey(erased++));
  }
  if (!changed) return OkStatus();
  std::string state;
  PutVarint(state, capacity);
  PutVarint(state, erased);
  for (const Mark& mark : marks) {
    PutPlace(state, mark.place);
    PutVarint(state, mark.log_bytes);
  }
  batch.Put(KeyOf(ReplicaKey::kHistory), state);
  return OkStatus();
}

StatusOr<std::vector<HistoryGroup>> ChangeHistory::Read(HistoryPlace after,
                                                        const HistoryPlace& applied) const {
  std::vector<HistoryGroup> groups;
  if (after.index == 0) {
    if (after.timestamp >= applied.timestamp) return groups;
    HG_ASSIGN_OR_RETURN(const State state, LoadState());
    const auto later = std::ranges::upper_bound(
        state.marks, after.timestamp, {}, [](const Mark& mark) { return mark.place.timestamp; });
    if (later == state.marks.begin()) return NotKept();
    after = later[-1].place;
  }
  if (after.index == applied.index && after != applied) return NotKept();
  std::string value;
  for (size_t bytes = 0; bytes < kPageBytes && after.index < applied.index; bytes += value.size()) {
    HG_ASSIGN_OR_RETURN(const bool found, database_.Get(GroupKey(after.index), value));
    ByteReader in(value);
    if (!found || in.BigEndian() != after.hash) return NotKept();
    after = groups.emplace_back(GetGroup(in)).end;
    if (!in.ok()) return DataLoss("record {} of the change history is damaged", after.index);
  }
  return groups;
}

}  // namespace hopgraph
