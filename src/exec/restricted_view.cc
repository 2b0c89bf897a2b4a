#include "exec/restricted_view.h"

#include <algorithm>
#include <utility>

namespace hopgraph {
namespace {

// A hop's opening starts with the size of its fragment, which is never 0.
constexpr char kRestrictionMark = 0;
constexpr NodeId kNoSuchPredicate = 0;

class RestrictedView final : public StoreView {
 public:
  RestrictedView(const StoreView& view, std::vector<NodeId> readable)
      : view_(view), readable_(std::move(readable)) {}

  StatusOr<std::unique_ptr<ListReader>> Read(NodeId predicate, Family family) const override {
    return view_.Read(Shows(predicate) ? predicate : kNoSuchPredicate, family);
  }
  StatusOr<std::unique_ptr<ListReader>> ReadIndex(NodeId predicate,
                                                  Tokenizer tokenizer) const override {
    if (!Shows(predicate)) return std::unique_ptr<ListReader>();
    return view_.ReadIndex(predicate, tokenizer);
  }
  std::optional<Buffer<NodeId>> FindNearest(NodeId predicate,
                                            const NearestQuery& query) const override {
    if (!Shows(predicate)) return std::nullopt;
    return view_.FindNearest(predicate, query);
  }
  StatusOr<std::vector<NodeId>> Predicates() const override { return Shown(view_.Predicates()); }
  StatusOr<std::vector<NodeId>> PredicatesOf(NodeId node, Position position) const override {
    return Shown(view_.PredicatesOf(node, position));
  }

 private:
  bool Shows(NodeId predicate) const { return std::ranges::binary_search(readable_, predicate); }
  StatusOr<std::vector<NodeId>> Shown(StatusOr<std::vector<NodeId>> predicates) const {
    if (predicates.ok()) std::erase_if(*predicates, [this](NodeId id) { return !Shows(id); });
    return predicates;
  }

  const StoreView& view_;
  const std::vector<NodeId> readable_;
};

class RestrictedHop final : public HopCall {
 public:
  RestrictedHop(std::unique_ptr<HopCall> call, std::span<const NodeId> readable)
      : call_(std::move(call)), prefix_(1, kRestrictionMark) {
    PutVarint(prefix_, readable.size());
    for (const NodeId predicate : readable) PutVarint(prefix_, predicate);
  }

  bool Write(std::string message, bool last) override {
    message.insert(0, std::exchange(prefix_, {}));
    return call_->Write(std::move(message), last);
  }
  bool Read(std::string& message) override { return call_->Read(message); }
  void Cancel() override { call_->Cancel(); }
  Status Finish() override { return call_->Finish(); }

 private:
  const std::unique_ptr<HopCall> call_;
  std::string prefix_;
};

}  // namespace

std::unique_ptr<StoreView> RestrictView(const StoreView& view, std::vector<NodeId> readable) {
  return std::make_unique<RestrictedView>(view, std::move(readable));
}

std::unique_ptr<HopCall> RestrictHop(std::unique_ptr<HopCall> call,
                                     std::span<const NodeId> readable) {
  return std::make_unique<RestrictedHop>(std::move(call), readable);
}

std::unique_ptr<StoreView> TakeRestriction(ByteReader& message, const StoreView& view) {
  if (!message.rest().starts_with(kRestrictionMark)) return nullptr;
  message.Byte();
  std::vector<NodeId> readable;
  for (uint64_t count = message.Varint(); count > 0 && message.ok(); --count) {
    readable.push_back(message.Varint());
  }
  return RestrictView(view, std::move(readable));
}

}  // namespace hopgraph
