#include "log/etcd.h"

#include <grpcpp/channel.h>

#include <atomic>
#include <utility>

#include "base/clock.h"
#include "channel/dial.h"
#include "channel/link.h"
#include "proto/etcd.grpc.pb.h"

namespace hopgraph {
namespace {

namespace pb = etcdserverpb;
using namespace std::chrono_literals;

constexpr auto kConnectTimeout = 300ms;
constexpr auto kCallTimeout = 4s;

void Convert(const EtcdTxn::Condition& from, pb::Condition& to) {
  to.set_key(from.key);
  to.set_end(from.end);
  switch (from.type) {
    case EtcdTxn::Condition::Type::kValueIs:
      to.set_field(pb::Condition::VALUE);
      to.set_value(from.value);
      break;
    case EtcdTxn::Condition::Type::kModifiedAt:
      to.set_field(pb::Condition::MODIFIED);
      to.set_modified(from.revision);
      break;
    case EtcdTxn::Condition::Type::kCreatedBefore:
      to.set_field(pb::Condition::CREATED);
      to.set_relation(pb::Condition::LESS);
      to.set_created(from.revision);
      break;
  }
}

void Convert(const EtcdTxn::Operation& from, pb::Operation& to) {
  if (from.type == EtcdTxn::Operation::Type::kPut) {
    to.mutable_put()->set_key(from.key);
    to.mutable_put()->set_value(from.value_or_end);
    return;
  }
  pb::Keys& keys =
      from.type == EtcdTxn::Operation::Type::kGet ? *to.mutable_get() : *to.mutable_erase();
  keys.set_key(from.key);
  keys.set_end(from.value_or_end);
}

using Channel = std::shared_ptr<grpc::Channel>;

// Calls `send` with the member's channel and the context of one call.
template <class Send>
Status CallMember(const Link& member, Send send) {
  const Channel channel = member.channel();
  if (!AwaitConnection(*channel, kConnectTimeout)) {
    return Unavailable("cannot connect to etcd at {}", member.address());
  }
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kCallTimeout);
  const grpc::Status status = send(channel, &context);
  if (status.ok()) return OkStatus();
  return Unavailable("etcd at {}: {}", member.address(), status.error_message());
}

class EtcdClient final : public Etcd {
 public:
  explicit EtcdClient(const std::vector<std::string>& members)
      : members_(members.begin(), members.end()) {}

  StatusOr<EtcdResult> Run(const EtcdTxn& txn) override {
    pb::TxnRequest request;
    for (const auto& condition : txn.conditions) Convert(condition, *request.add_conditions());
    for (const auto& operation : txn.then) Convert(operation, *request.add_then());
    for (const auto& operation : txn.otherwise) Convert(operation, *request.add_otherwise());
    pb::TxnReply reply;
    HG_RETURN_IF_ERROR(CallAny([&](const Channel& channel, grpc::ClientContext* context) {
      return pb::KV::Stub(channel).Txn(context, request, &reply);
    }));
    EtcdResult result{reply.succeeded(), reply.header().revision()};
    for (pb::TxnReply::Result& one : *reply.mutable_results()) {
      std::vector<EtcdEntry>& found = result.found.emplace_back();
      for (pb::TxnReply::Entry& entry : *one.mutable_found()->mutable_entries()) {
        found.push_back({entry.key(), std::move(*entry.mutable_value()), entry.modified()});
      }
    }
    return result;
  }

  Status Compact(int64_t revision) override { return Compact(revision, false); }

  Status ClearSpaceAlarm() override {
    HG_ASSIGN_OR_RETURN(const pb::AlarmReply raised, Alarm({}));
    bool shrunk = false;
    for (const pb::AlarmReply::Raised& alarm : raised.alarms()) {
      if (alarm.kind() != pb::NO_SPACE) continue;
      if (!std::exchange(shrunk, true)) HG_RETURN_IF_ERROR(Shrink());
      pb::AlarmRequest clear;
      clear.set_action(pb::AlarmRequest::CLEAR);
      clear.set_member(alarm.member());
      clear.set_kind(alarm.kind());
      HG_RETURN_IF_ERROR(Alarm(clear).status());
    }
    return OkStatus();
  }

  void Watch(const std::string& key, const std::stop_token& stop,
             const std::function<void()>& changed) override {
    pb::WatchRequest request;
    request.mutable_create()->set_key(key);
    do {
      grpc::ClientContext context;
      // A member cut off from the rest then ends the watch, and does not just fall silent.
      context.AddMetadata("hasleader", "true");
      const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
      const auto stream =
          pb::Watch::Stub(members_[current_ % members_.size()].channel()).Watch(&context);
      pb::WatchReply reply;
      if (stream->Write(request)) {
        while (stream->Read(&reply) && !reply.cancelled()) changed();
      }
      context.TryCancel();
      stream->Finish();
    } while (Pause(stop, 100ms));
  }

 private:
  template <class Send>
  Status CallAny(Send send) {
    size_t turn = current_;
    Status status = CallMember(members_[turn % members_.size()], send);
    if (!status.ok()) current_.compare_exchange_strong(turn, turn + 1);
    return status;
  }

  Status Compact(int64_t revision, bool wait_for_disk) {
    pb::CompactRequest request;
    request.set_revision(revision);
    request.set_wait_for_disk(wait_for_disk);
    pb::Ignored reply;
    return CallAny([&](const Channel& channel, grpc::ClientContext* context) {
      const grpc::Status status = pb::KV::Stub(channel).Compact(context, request, &reply);
      const bool already_done = status.error_code() == grpc::OUT_OF_RANGE;
      return already_done ? grpc::Status::OK : status;
    });
  }

  // A member that does not shrink raises the alarm again, and so gets another try.
  Status Shrink() {
    pb::Keys any;
    any.set_key("any");
    pb::RangeReply now;
    HG_RETURN_IF_ERROR(CallAny([&](const Channel& channel, grpc::ClientContext* context) {
      return pb::KV::Stub(channel).Range(context, any, &now);
    }));
    HG_RETURN_IF_ERROR(Compact(now.header().revision(), true));
    for (const Link& member : members_) {
      pb::Ignored nothing;
      const auto defragment = [&](const Channel& channel, grpc::ClientContext* context) {
        return pb::Maintenance::Stub(channel).Defragment(context, {}, &nothing);
      };
      CallMember(member, defragment).IgnoreError();
    }
    return OkStatus();
  }

  StatusOr<pb::AlarmReply> Alarm(const pb::AlarmRequest& request) {
    pb::AlarmReply reply;
    HG_RETURN_IF_ERROR(CallAny([&](const Channel& channel, grpc::ClientContext* context) {
      return pb::Maintenance::Stub(channel).Alarm(context, request, &reply);
    }));
    return reply;
  }

  const std::vector<Link> members_;
  std::atomic<size_t> current_ = 0;
};

}  // namespace

StatusOr<std::unique_ptr<Etcd>> Etcd::Make(const std::vector<std::string>& members) {
  if (members.empty()) return InvalidArgument("no etcd member was given");
  for (const std::string& member : members) {
    if (member.find(':') == std::string::npos || member.find('/') != std::string::npos) {
      return InvalidArgument("the etcd member \"{}\" is not HOST:PORT", member);
    }
  }
  return std::make_unique<EtcdClient>(members);
}

StatusOr<EtcdEntry> GetOrEmpty(Etcd& etcd, const std::string& key) {
  HG_ASSIGN_OR_RETURN(EtcdResult result, etcd.Run({.then = {EtcdTxn::Get(key)}}));
  return result.found[0].empty() ? EtcdEntry{} : std::move(result.found[0][0]);
}

}  // namespace hopgraph
