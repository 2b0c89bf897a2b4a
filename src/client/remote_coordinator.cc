#include "client/remote_coordinator.h"

#include <mutex>

#include "client/connection.h"
#include "server/wire.h"

namespace hopgraph {
namespace {

// Plays the parts of one result into a sink. Its head waits for what follows, so that a query whose
// server fails before the first rows can still go to another.
class ResultPlayer {
 public:
  ResultPlayer(ResultSink& sink, Stakes& stakes) : sink_(sink), stakes_(stakes) {}

  Status Play(const v1::Result& part) {
    stakes_.may_write = false;
    if (!begun_ && (part.has_boolean() || part.has_table() || part.has_graph())) {
      head_ = part;
      return OkStatus();
    }
    stakes_.repeatable = false;
    if (head_.has_table() && part.has_rows()) {
      HG_RETURN_IF_ERROR(Begin());
      const size_t count = part.rows().count();
      HG_ASSIGN_OR_RETURN(const auto columns,
                          UnpackRows(part.rows().columns(), variables_.size(), count));
      return sink_.Rows(columns, count);
    }
    if (head_.has_graph() && part.has_quads()) {
      HG_RETURN_IF_ERROR(Begin());
      HG_ASSIGN_OR_RETURN(const Quads quads, UnpackQuads(part.quads()));
      return sink_.Statements(quads);
    }
    return Internal("the server sent a result's parts out of order");
  }

  Status End() {
    if (head_.part_case() == v1::Result::PART_NOT_SET) return OkStatus();
    HG_RETURN_IF_ERROR(Begin());
    return sink_.End();
  }

 private:
  Status Begin() {
    if (std::exchange(begun_, true)) return OkStatus();
    if (head_.has_boolean()) return sink_.Boolean(head_.boolean());
    if (head_.has_graph()) return sink_.BeginGraph();
    variables_.assign(head_.table().variables().begin(), head_.table().variables().end());
    return sink_.BeginTable(variables_);
  }

  ResultSink& sink_;
  Stakes& stakes_;
  v1::Result head_;
  bool begun_ = false;
  std::vector<std::string> variables_;
};

template <class Request>
StatusOr<SparqlOutcome> PlayResult(
    RequestContext& context, Connection& server, StreamMethod<v1::Result, Request> method,
    const Request& request, bool may_write, ResultSink& sink,
    const std::function<Status(const AlgorithmProgress&)>& observe = {}) {
  Stakes stakes{may_write};
  ResultPlayer player(sink, stakes);
  const auto receive = [&](const v1::Result& part) {
    if (!part.has_progress()) return player.Play(part);
    stakes.repeatable = false;  // A job is too long to start again unasked.
    return observe ? observe(FromWire(part.progress())) : OkStatus();
  };
  HG_ASSIGN_OR_RETURN(const v1::Summary summary,
                      ReadResult(context, server, method, request, stakes, receive));
  HG_RETURN_IF_ERROR(player.End());
  return SparqlOutcome{summary.was_update(), summary.plan()};
}

class RemoteLoad final : public Load {
 public:
  RemoteLoad(RequestContext& context, const Connection& server, Connection::Stub& stub)
      : context_(context), call_(context, server), writer_(stub.Load(call_.get(), &summary_)) {}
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
    CountCalls(summary_, context_);
    return OkStatus();
  }

 private:
  RequestContext& context_;
  Call call_;
  v1::Summary summary_;
  const std::unique_ptr<grpc::ClientWriter<v1::LoadRequest>> writer_;
  std::mutex mutex_;
  std::optional<Status> ended_;  // Why the call ended before its commit.
};

class RemoteCoordinator final : public Coordinator {
 public:
  explicit RemoteCoordinator(std::shared_ptr<Connection> server) : server_(std::move(server)) {}

  Status Ready() override {
    MemoryBudget nothing(0);
    RequestContext context(nothing);
    return server_->Reach(context).status();
  }

  StatusOr<SparqlOutcome> Sparql(RequestContext& context, const SparqlRequest& request,
                                 ResultSink& sink) override {
    HG_RETURN_IF_ERROR(CheckUtf8(request.text));
    HG_RETURN_IF_ERROR(sparql::CheckParameters(request.parameters));
    for (const auto& [name, terms] : request.parameters) HG_RETURN_IF_ERROR(CheckUtf8(name));
    v1::SparqlRequest message;
    ToWire(request, message);
    const bool may_write =
        request.allow != SparqlRequest::Allow::kQuery && request.explain != Explain::kPlan;
    return PlayResult(context, *server_, &Connection::Stub::Sparql, message, may_write, sink);
  }

  Status RunAlgorithm(RequestContext& context, const AlgorithmRequest& request,
                      ResultSink& sink) override {
    v1::RunRequest message;
    ToWire(request, message);
    return PlayResult(context, *server_, &Connection::Stub::Run, message, !request.write.empty(),
                      sink, request.observe)
        .status();
  }

  StatusOr<std::unique_ptr<Load>> BeginLoad(RequestContext& context, const GraphTarget& target,
                                            bool replace) override {
    HG_ASSIGN_OR_RETURN(Connection::Stub* const stub, server_->Reach(context));
    v1::LoadRequest step;
    ToWire(target, *step.mutable_begin()->mutable_target());
    step.mutable_begin()->set_replace(replace);
    auto load = std::make_unique<RemoteLoad>(context, *server_, *stub);
    HG_RETURN_IF_ERROR(load->Send(step));
    return load;
  }

  Status Export(RequestContext& context, const GraphTarget& target, ResultSink& sink) override {
    v1::ExportRequest message;
    ToWire(target, *message.mutable_target());
    return PlayResult(context, *server_, &Connection::Stub::Export, message, false, sink).status();
  }

 private:
  const std::shared_ptr<Connection> server_;
};

}  // namespace

std::unique_ptr<Coordinator> MakeRemoteCoordinator(std::shared_ptr<Connection> server) {
  return std::make_unique<RemoteCoordinator>(std::move(server));
}

}  // namespace hopgraph
