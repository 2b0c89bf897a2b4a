#include "client/remote_coordinator.h"

#include <grpcpp/channel.h>

#include <mutex>

#include "formats/lexical.h"
#include "log/dial.h"
#include "proto/hopgraph.grpc.pb.h"
#include "server/limits.h"
#include "server/wire.h"

namespace hopgraph {
namespace {

using WallClock = std::chrono::system_clock;

// One call, tied to its request's deadline and cancellation.
class Call {
 public:
  explicit Call(RequestContext& context)
      : context_(context), on_cancel_(context.stop_token(), [this] { call_.TryCancel(); }) {
    if (context.deadline() != RequestContext::Clock::time_point::max()) {
      call_.set_deadline(WallClock::now() + (context.deadline() - RequestContext::Clock::now()));
    }
  }

  grpc::ClientContext* get() { return &call_; }

  // `may_have_written` says that the server may have had all that it needs to commit.
  Status Outcome(const grpc::Status& status, bool may_have_written) const {
    if (status.ok()) return OkStatus();
    Status error(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
    if (call_.GetServerTrailingMetadata().contains(kVerdictTrailer)) return error;
    if (!may_have_written) return WithContext(error, "the call to the server failed");
    return UnknownOutcome("the call to the server failed ({}); any write may have taken effect",
                          status.error_message());
  }

  void Count(const v1::Summary& summary) {
    for (uint64_t hop = 0; hop < summary.hop_calls(); ++hop) context_.CountHop();
    context_.CountCalls(summary.total_calls() - summary.hop_calls());
  }

 private:
  RequestContext& context_;
  grpc::ClientContext call_;
  std::stop_callback<std::function<void()>> on_cancel_;
};

// Plays the messages of one result into a sink.
class ResultPlayer {
 public:
  explicit ResultPlayer(ResultSink& sink) : sink_(sink) {}

  bool begun() const { return shape_ != v1::Result::PART_NOT_SET; }
  const std::optional<v1::Summary>& summary() const { return summary_; }

  Status Play(const v1::Result& part) {
    if (part.has_summary()) {
      summary_ = part.summary();
      return OkStatus();
    }
    if (!begun()) return Begin(part);
    if (shape_ == v1::Result::kTable && part.has_rows()) {
      const size_t count = part.rows().count();
      HG_ASSIGN_OR_RETURN(const auto columns,
                          UnpackRows(part.rows().columns(), variables_.size(), count));
      return sink_.Rows(columns, count);
    }
    if (shape_ == v1::Result::kGraph && part.has_quads()) {
      HG_ASSIGN_OR_RETURN(const Quads quads, UnpackQuads(part.quads()));
      return sink_.Statements(quads);
    }
    return OutOfOrder();
  }

 private:
  static Status OutOfOrder() { return Internal("the server sent a result's parts out of order"); }

  Status Begin(const v1::Result& part) {
    shape_ = part.part_case();
    if (part.has_boolean()) return sink_.Boolean(part.boolean());
    if (part.has_graph()) return sink_.BeginGraph();
    if (!part.has_table()) return OutOfOrder();
    variables_.assign(part.table().variables().begin(), part.table().variables().end());
    return sink_.BeginTable(variables_);
  }

  ResultSink& sink_;
  v1::Result::PartCase shape_ = v1::Result::PART_NOT_SET;
  std::vector<std::string> variables_;
  std::optional<v1::Summary> summary_;
};

StatusOr<SparqlOutcome> Receive(Call& call, grpc::ClientReader<v1::Result>& reader, bool may_write,
                                ResultSink& sink) {
  ResultPlayer player(sink);
  Status played;
  for (v1::Result part; played.ok() && reader.Read(&part);) played = player.Play(part);
  if (!played.ok()) {
    call.get()->TryCancel();
    return played;
  }
  HG_RETURN_IF_ERROR(call.Outcome(reader.Finish(), may_write && !player.begun()));
  if (!player.summary()) return Internal("the server's result has no end");
  call.Count(*player.summary());
  if (player.begun()) HG_RETURN_IF_ERROR(sink.End());
  return SparqlOutcome{player.summary()->was_update(), player.summary()->plan()};
}

class RemoteLoad final : public Load {
 public:
  RemoteLoad(RequestContext& context, v1::Hopgraph::Stub& stub)
      : call_(context), writer_(stub.Load(call_.get(), &summary_)) {}
  ~RemoteLoad() override { call_.get()->TryCancel(); }

  Status Send(const v1::LoadRequest& step) {
    const std::lock_guard lock(mutex_);
    if (!ended_ && !writer_->Write(step)) {
      ended_ = call_.Outcome(writer_->Finish(), step.has_commit());
      if (ended_->ok()) ended_ = Internal("the server ended the load early");
    }
    return ended_.value_or(OkStatus());
  }

  Status Add(const Quads& quads) override {
    return PackQuads(quads, [this](std::string bytes, size_t /*rows*/) {
      v1::LoadRequest step;
      step.set_quads(std::move(bytes));
      return Send(step);
    });
  }

  Status Commit() override {
    v1::LoadRequest step;
    step.mutable_commit();
    HG_RETURN_IF_ERROR(Send(step));
    writer_->WritesDone();
    HG_RETURN_IF_ERROR(call_.Outcome(writer_->Finish(), true));
    call_.Count(summary_);
    return OkStatus();
  }

 private:
  Call call_;
  v1::Summary summary_;
  const std::unique_ptr<grpc::ClientWriter<v1::LoadRequest>> writer_;
  std::mutex mutex_;
  std::optional<Status> ended_;  // Why the call ended before its commit.
};

class RemoteCoordinator final : public Coordinator {
 public:
  explicit RemoteCoordinator(const Address& address)
      : address_(address.ToString()), channel_(Dial(address_)), stub_(channel_) {}

  // Every call starts here, so that an absent server is never taken for an unknown outcome.
  Status Ready() override {
    const auto deadline = WallClock::now() + limits::kConnectTime;
    while (true) {
      const grpc_connectivity_state state = channel_->GetState(true);
      if (state == GRPC_CHANNEL_READY) return OkStatus();
      if (state == GRPC_CHANNEL_TRANSIENT_FAILURE ||
          !channel_->WaitForStateChange(state, deadline)) {
        return Unavailable("no server answers gRPC at {}", address_);
      }
    }
  }

  StatusOr<SparqlOutcome> Sparql(RequestContext& context, const SparqlRequest& request,
                                 ResultSink& sink) override {
    if (const size_t at = FindInvalidUtf8(request.text); at != std::string_view::npos) {
      return InvalidArgument("the request is not UTF-8 at byte {}", at + 1);
    }
    HG_RETURN_IF_ERROR(Ready());
    v1::SparqlRequest message;
    ToWire(request, message);
    Call call(context);
    const bool may_write =
        request.allow != SparqlRequest::Allow::kQuery && request.explain != Explain::kPlan;
    return Receive(call, *stub_.Sparql(call.get(), message), may_write, sink);
  }

  StatusOr<std::unique_ptr<Load>> BeginLoad(RequestContext& context, const GraphTarget& target,
                                            bool replace) override {
    HG_RETURN_IF_ERROR(Ready());
    v1::LoadRequest step;
    ToWire(target, *step.mutable_begin()->mutable_target());
    step.mutable_begin()->set_replace(replace);
    auto load = std::make_unique<RemoteLoad>(context, stub_);
    HG_RETURN_IF_ERROR(load->Send(step));
    return load;
  }

  Status Export(RequestContext& context, const GraphTarget& target, ResultSink& sink) override {
    HG_RETURN_IF_ERROR(Ready());
    v1::ExportRequest message;
    ToWire(target, *message.mutable_target());
    Call call(context);
    return Receive(call, *stub_.Export(call.get(), message), false, sink).status();
  }

 private:
  const std::string address_;
  const std::shared_ptr<grpc::Channel> channel_;
  v1::Hopgraph::Stub stub_;
};

}  // namespace

std::unique_ptr<Coordinator> MakeRemoteCoordinator(const Address& address) {
  return std::make_unique<RemoteCoordinator>(address);
}

}  // namespace hopgraph
