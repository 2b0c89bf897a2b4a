#include "cluster/bulk_tablets.h"

#include <algorithm>
#include <set>

#include "base/child_context.h"
#include "txn/freezer.h"

namespace hopgraph {
namespace {

// A server that takes longer is not waited for, since other writers wait for the frozen tablets.
constexpr std::chrono::seconds kTableCallPatience{10};
constexpr uint64_t kSlowestDiskBytesPerSecond = 8 << 20;

}  // namespace

class BulkTablets::Upload final : public TableDestination {
 public:
  Upload(BulkTablets& owner, ServerList holders, uint64_t table)
      : owner_(owner), holders_(std::move(holders)), table_(table) {}

  Status Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const size_t count = std::min(bytes.size(), kTableChunkBytes - chunk_.size());
      chunk_.append(bytes.substr(0, count));
      bytes.remove_prefix(count);
      if (chunk_.size() == kTableChunkBytes) HG_RETURN_IF_ERROR(SendChunk());
    }
    return OkStatus();
  }

  Status Finish(std::string_view summary) override {
    if (!chunk_.empty()) HG_RETURN_IF_ERROR(SendChunk());
    return Send(TableCall::Action::kFinish, checksum_, summary, sent_);
  }

 private:
  Status SendChunk() {
    if (sent_ == 0) {
      const std::lock_guard lock(owner_.mutex_);
      for (const ServerId holder : holders_) ++owner_.tables_[holder];
    }
    HG_RETURN_IF_ERROR(Send(TableCall::Action::kWrite, sent_, chunk_, chunk_.size()));
    checksum_ = ExtendTableChecksum(checksum_, chunk_);
    sent_ += chunk_.size();
    chunk_.clear();
    return OkStatus();
  }

  Status Send(TableCall::Action action, uint64_t number, std::string_view bytes, uint64_t work) {
    for (const ServerId holder : holders_) {
      HG_RETURN_IF_ERROR(
          owner_.Call(holder, {action, owner_.stage_, table_, number, bytes}, work).status());
    }
    return OkStatus();
  }

  BulkTablets& owner_;
  const ServerList holders_;
  const uint64_t table_;
  std::string chunk_;
  uint64_t sent_ = 0;
  uint64_t checksum_ = 0;
};

Status BulkTablets::Freeze(Committer& committer, std::span<const NodeId> predicates) {
  constexpr int kMostTries = 3;
  for (int tries = 0; tries < kMostTries; ++tries) {
    HG_ASSIGN_OR_RETURN(std::vector<NodeId> empty, FindEmpty(predicates));
    if (empty.empty()) break;
    const Status frozen = committer.Freeze(context_, stage_, empty, at_.timestamp);
    if (absl::IsAborted(frozen)) continue;
    HG_RETURN_IF_ERROR(frozen);
    HG_ASSIGN_OR_RETURN(at_, calls_.now(context_));
    predicates_ = std::move(empty);
    for (const NodeId predicate : predicates_) {
      for (const ServerId holder : HoldersOf(predicate)) tables_.try_emplace(holder);
    }
    break;
  }
  return OkStatus();
}

StatusOr<std::vector<NodeId>> BulkTablets::FindEmpty(std::span<const NodeId> predicates) {
  HG_ASSIGN_OR_RETURN(at_, calls_.now(context_));
  std::set<NodeId> empty;
  std::map<ServerId, std::vector<NodeId>> held;
  for (const NodeId predicate : predicates) {
    if (!LiesTogether(calls_.catalog.PiecesOf({context_.space(), predicate}))) continue;
    empty.insert(predicate);
    for (const ServerId holder : HoldersOf(predicate)) held[holder].push_back(predicate);
  }
  for (const auto& [holder, asked] : held) {
    const std::string question = EncodePredicates(asked);
    const std::vector<NodeId> confirmed = DecodePredicates(
        Call(holder, {.action = TableCall::Action::kFindEmpty, .bytes = question}).value_or(""));
    for (const NodeId predicate : asked) {
      if (std::ranges::count(confirmed, predicate) == 0) empty.erase(predicate);
    }
  }
  return std::vector(empty.begin(), empty.end());
}

ServerList BulkTablets::HoldersOf(NodeId predicate) const {
  const TabletPieces pieces =
      calls_.catalog.PiecesOf({context_.space(), predicate}, {at_.catalog_version});
  return pieces.empty() ? ServerList() : calls_.catalog.Members(pieces[0].holders);
}

std::unique_ptr<TabletBuilder> BulkTablets::NewBuilder(NodeId predicate) {
  HG_CHECK(std::ranges::binary_search(predicates_, predicate));
  const std::lock_guard lock(mutex_);
  HG_CHECK(!sealed_);
  return StreamTablets(std::make_unique<Upload>(*this, HoldersOf(predicate), next_table_++),
                       context_.space(), context_.budget());
}

Status BulkTablets::Seal() {
  const std::lock_guard lock(mutex_);
  if (sealed_) return OkStatus();
  for (const auto& [holder, tables] : tables_) {
    HG_RETURN_IF_ERROR(Call(holder, {TableCall::Action::kSeal, stage_, 0, tables}).status());
  }
  sealed_ = true;
  return OkStatus();
}

StatusOr<std::string> BulkTablets::Call(ServerId server, const TableCall& call, uint64_t bytes) {
  HG_RETURN_IF_ERROR(context_.Check());
  const auto patience =
      kTableCallPatience + std::chrono::seconds(bytes / kSlowestDiskBytesPerSecond);
  ChildContext brief(context_, RequestContext::Clock::now() + patience);
  StatusOr<std::string> reply = calls_.ask_about_tables(brief, server, at_, call.Pack());
  context_.CountCalls(brief.total_calls());
  if (reply.ok()) return reply;
  HG_RETURN_IF_ERROR(context_.Check());
  return Unavailable("storage node {} did not take a table: {}", server, Message(reply.status()));
}

}  // namespace hopgraph
