#include "client/remote_coordinator.h"

#include <mutex>

#include "client/connection.h"
#include "server/wire.h"

namespace hopgraph {
namespace {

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

StatusOr<SparqlOutcome> Receive(
    Call& call, grpc::ClientReader<v1::Result>& reader, bool may_write, ResultSink& sink,
    const std::function<Status(const AlgorithmProgress&)>& observe = {}) {
  ResultPlayer player(sink);
  Status played;
  for (v1::Result part; played.ok() && reader.Read(&part);) {
    if (!part.has_progress()) {
      played = player.Play(part);
    } else if (observe) {
      played = observe(FromWire(part.progress()));
    }
  }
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
  RemoteLoad(RequestContext& context, Connection& server)
      : call_(context, server), writer_(server.stub().Load(call_.get(), &summary_)) {}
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
  explicit RemoteCoordinator(const Remote& remote) : server_(remote) {}

  Status Ready() override { return server_.Reach(); }

  StatusOr<SparqlOutcome> Sparql(RequestContext& context, const SparqlRequest& request,
                                 ResultSink& sink) override {
    HG_RETURN_IF_ERROR(CheckUtf8(request.text));
    HG_RETURN_IF_ERROR(Ready());
    v1::SparqlRequest message;
    ToWire(request, message);
    Call call(context, server_);
    const bool may_write =
        request.allow != SparqlRequest::Allow::kQuery && request.explain != Explain::kPlan;
    return Receive(call, *server_.stub().Sparql(call.get(), message), may_write, sink);
  }

  Status RunAlgorithm(RequestContext& context, const AlgorithmRequest& request,
                      ResultSink& sink) override {
    HG_RETURN_IF_ERROR(Ready());
    v1::RunRequest message;
    ToWire(request, message);
    Call call(context, server_);
    return Receive(call, *server_.stub().Run(call.get(), message), !request.write.empty(), sink,
                   request.observe)
        .status();
  }

  StatusOr<std::unique_ptr<Load>> BeginLoad(RequestContext& context, const GraphTarget& target,
                                            bool replace) override {
    HG_RETURN_IF_ERROR(Ready());
    v1::LoadRequest step;
    ToWire(target, *step.mutable_begin()->mutable_target());
    step.mutable_begin()->set_replace(replace);
    auto load = std::make_unique<RemoteLoad>(context, server_);
    HG_RETURN_IF_ERROR(load->Send(step));
    return load;
  }

  Status Export(RequestContext& context, const GraphTarget& target, ResultSink& sink) override {
    HG_RETURN_IF_ERROR(Ready());
    v1::ExportRequest message;
    ToWire(target, *message.mutable_target());
    Call call(context, server_);
    return Receive(call, *server_.stub().Export(call.get(), message), false, sink).status();
  }

 private:
  Connection server_;
};

}  // namespace

std::unique_ptr<Coordinator> MakeRemoteCoordinator(const Remote& remote) {
  return std::make_unique<RemoteCoordinator>(remote);
}

}  // namespace hopgraph
