#include "txn/uid_allocator.h"

#include "txn/entry.h"

namespace hopgraph {
namespace {

constexpr uint64_t kLeasedUids = 1 << 16;
constexpr uint64_t kMostUidsAtOnce = uint64_t{1} << 40;

}  // namespace

UidState& UidAllocator::StateLocked(Namespace space) {
  const auto [state, is_new] = states_.try_emplace(space);
  if (is_new) state->second = replica_.progress().of(space).uids;
  return state->second;
}

StatusOr<UidAllocator::Grant> UidAllocator::Allocate(Namespace space, uint64_t count,
                                                     std::span<const NodeId> chosen) {
  if (count > kMostUidsAtOnce) {
    return InvalidArgument("at most {} uids can be allocated at once", kMostUidsAtOnce);
  }
  const SpaceProgress logged = replica_.progress().of(space);
  for (const NodeId node : chosen) {
    if (IsUidNode(node) || (node >= kFirstNodeId && node < logged.id_limit)) continue;
    return InvalidArgument(
        "the uid {:#x} cannot be chosen: those from {:#x} up belong to nodes that have an IRI, and "
        "no node has this one",
        UidOfNode(node), UidOfNode(0));
  }

  const std::lock_guard lock(mutex_);
  UidState& state = StateLocked(space);
  Grant grant;
  for (const NodeId node : chosen) {
    if (!IsUidNode(node)) continue;
    if (state.free.Remove(UidOfNode(node))) ++state.count;
    if (logged.uids.free.Overlaps(UidOfNode(node), 1)) grant.leased = false;
  }
  const std::optional<Uid> first = state.free.Take(count);
  if (!first && count > 0) return ResourceExhausted("no run of {} uids is known to be free", count);
  state.count += count;
  grant.first = NodeOfUid(first.value_or(1));
  if (first && logged.uids.free.Overlaps(*first, count)) grant.leased = false;
  return grant;
}

void UidAllocator::AddLease(Namespace space, std::string& group) {
  const std::lock_guard lock(mutex_);
  const UidState& state = StateLocked(space);
  std::string body;
  EncodeUidState({state.free.Narrowed(kLeasedUids), state.count}, body);
  EncodeEntry({.type = LogEntry::Type::kLeaseUids, .space = space, .body = body}, group);
}

uint64_t UidAllocator::Count(Namespace space) {
  const std::lock_guard lock(mutex_);
  return StateLocked(space).count;
}

}  // namespace hopgraph
