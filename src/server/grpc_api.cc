#include "server/grpc_api.h"

#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>
#include <mutex>

#include "base/parallel.h"
#include "cluster/cancellation_watch.h"
#include "proto/hopgraph.grpc.pb.h"
#include "server/limits.h"
#include "server/wire.h"

namespace hopgraph {
namespace {

using ResultWriter = grpc::ServerWriter<v1::Result>;

constexpr size_t kTextPieceBytes = size_t{1} << 20;
// A status travels in a trailer, and clients refuse trailers over 8 KiB.
constexpr size_t kStatusMessageBytes = 2000;
constexpr std::chrono::seconds kShutdownGrace{2};

// Sends a result as packed columns or as text.
class ResultStream final : public ResultSink {
 public:
  explicit ResultStream(ResultWriter& writer) : writer_(writer) {}

  // The sink for a request's `format`.
  StatusOr<ResultSink*> SinkFor(const std::string& format_name) {
    if (format_name.empty()) return this;
    const std::optional<Format> format = FormatOfName(format_name);
    if (!format) return InvalidArgument("'{}' is not the name of a format", format_name);
    text_ = MakeResultWriter(*format, [this](std::string_view text) { return SendText(text); });
    return text_.get();
  }

  void Finish(v1::Summary summary) {
    v1::Result result;
    *result.mutable_summary() = std::move(summary);
    writer_.WriteLast(result, {});
  }

  Status Boolean(bool value) override {
    v1::Result result;
    result.set_boolean(value);
    return Send(result);
  }
  Status BeginTable(std::span<const std::string> variables) override {
    v1::Result result;
    result.mutable_table()->mutable_variables()->Assign(variables.begin(), variables.end());
    return Send(result);
  }
  Status Rows(std::span<const Column> columns, size_t count) override {
    return PackRows(columns, count, [this](std::string bytes, size_t rows) {
      v1::Result result;
      result.mutable_rows()->set_count(rows);
      result.mutable_rows()->set_columns(std::move(bytes));
      return Send(result);
    });
  }
  Status BeginGraph() override {
    v1::Result result;
    result.mutable_graph();
    return Send(result);
  }
  Status Statements(const Quads& quads) override {
    return PackQuads(quads, [this](std::string bytes, size_t /*rows*/) {
      v1::Result result;
      result.set_quads(std::move(bytes));
      return Send(result);
    });
  }
  Status End() override { return OkStatus(); }

 private:
  Status SendText(std::string_view text) {
    for (size_t at = 0; at < text.size(); at += kTextPieceBytes) {
      v1::Result result;
      result.set_text(std::string(text.substr(at, kTextPieceBytes)));
      HG_RETURN_IF_ERROR(Send(result));
    }
    return OkStatus();
  }

  Status Send(const v1::Result& result) {
    const std::lock_guard lock(mutex_);
    return writer_.Write(result) ? OkStatus() : Cancelled("the client has left");
  }

  ResultWriter& writer_;
  std::mutex mutex_;
  std::unique_ptr<ResultSink> text_;
};

v1::Summary Summarize(const RequestContext& context, const SparqlOutcome& outcome) {
  v1::Summary summary;
  summary.set_was_update(outcome.was_update);
  summary.set_plan(outcome.plan);
  summary.set_hop_calls(context.hop_calls());
  summary.set_total_calls(context.total_calls());
  return summary;
}

// Adds batches, on idle cores too, until the client commits.
Status ReceiveBatches(grpc::ServerReader<v1::LoadRequest>& reader, Load& load) {
  TaskGroup helpers;
  while (!helpers.failed()) {
    const auto step = std::make_shared<v1::LoadRequest>();
    if (!reader.Read(step.get())) return Cancelled("the load ended without a commit");
    if (step->has_commit()) break;
    if (!step->has_quads()) return InvalidArgument("only 'quads' and 'commit' may follow 'begin'");
    const auto add = [step, &load]() -> Status {
      HG_ASSIGN_OR_RETURN(const Quads quads, UnpackQuads(step->quads()));
      return load.Add(quads);
    };
    if (!helpers.TryRun(add)) HG_RETURN_IF_ERROR(add());
  }
  return helpers.Wait();
}

class Api final : public GrpcApi, private v1::Hopgraph::Service {
 public:
  explicit Api(const Backend& backend) : backend_(backend) {}
  ~Api() override {
    stopping_ = true;
    if (server_) server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  }

  Status Listen(const Address& address) {
    constexpr int kSilenceMilliseconds = std::chrono::milliseconds(limits::kSilence).count();
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address.ToString(), grpc::InsecureServerCredentials(), &port_);
    // Or a second server on the same port would silently take half of the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kSilenceMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kSilenceMilliseconds);
    // Clients may ping while a long query or commit keeps the server silent.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
    builder.SetMaxReceiveMessageSize(limits::kGrpcMessageBytes);
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(limits::kConnections));
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
    if (!server_) return Unavailable("cannot listen for gRPC on {}", address.ToString());
    return OkStatus();
  }

  uint16_t port() const override { return port_; }

 private:
  grpc::Status Sparql(grpc::ServerContext* call, const v1::SparqlRequest* message,
                      ResultWriter* writer) override {
    return Handle(*call, backend_.query_timeout, [&](RequestContext& context) -> Status {
      if (message->text().size() > limits::kRequestBytes) {
        return InvalidArgument("the request passes {} MiB", limits::kRequestBytes >> 20);
      }
      HG_ASSIGN_OR_RETURN(const SparqlRequest request, FromWire(*message));
      ResultStream stream(*writer);
      HG_ASSIGN_OR_RETURN(ResultSink* const sink, stream.SinkFor(message->format()));
      HG_ASSIGN_OR_RETURN(const auto outcome, backend_.coordinator.Sparql(context, request, *sink));
      stream.Finish(Summarize(context, outcome));
      return OkStatus();
    });
  }

  grpc::Status Export(grpc::ServerContext* call, const v1::ExportRequest* message,
                      ResultWriter* writer) override {
    return Handle(*call, Seconds::zero(), [&](RequestContext& context) -> Status {
      HG_ASSIGN_OR_RETURN(const GraphTarget target, FromWire(message->target()));
      ResultStream stream(*writer);
      HG_ASSIGN_OR_RETURN(ResultSink* const sink, stream.SinkFor(message->format()));
      HG_RETURN_IF_ERROR(backend_.coordinator.Export(context, target, *sink));
      stream.Finish(Summarize(context, {}));
      return OkStatus();
    });
  }

  grpc::Status Load(grpc::ServerContext* call, grpc::ServerReader<v1::LoadRequest>* reader,
                    v1::Summary* summary) override {
    return Handle(*call, Seconds::zero(), [&](RequestContext& context) -> Status {
      v1::LoadRequest first;
      if (!reader->Read(&first) || !first.has_begin()) {
        return InvalidArgument("a load starts with 'begin'");
      }
      HG_ASSIGN_OR_RETURN(const GraphTarget target, FromWire(first.begin().target()));
      HG_ASSIGN_OR_RETURN(const auto load,
                          backend_.coordinator.BeginLoad(context, target, first.begin().replace()));
      HG_RETURN_IF_ERROR(ReceiveBatches(*reader, *load));
      HG_RETURN_IF_ERROR(load->Commit());
      *summary = Summarize(context, {.was_update = true});
      return OkStatus();
    });
  }

  // Runs `body` under the call's deadline, or else `timeout`, and its cancellation.
  grpc::Status Handle(grpc::ServerContext& call, Seconds timeout,
                      absl::FunctionRef<Status(RequestContext&)> body) {
    if (call.deadline() != std::chrono::system_clock::time_point::max()) {
      timeout = std::max<Seconds>(call.deadline() - std::chrono::system_clock::now(),
                                  std::chrono::nanoseconds(1));
    }
    RequestContext context(backend_.budget, DeadlineAfter(timeout));
    const CancellationWatch::Scope watched(watch_, context, [&] {
      // A call that outlives its deadline by this much is blocked on a client that does not read.
      if (context.deadline() < RequestContext::Clock::now() - limits::kSilence) call.TryCancel();
      return stopping_ || call.IsCancelled();
    });
    const Status status = body(context);
    if (status.ok()) return grpc::Status::OK;
    call.AddTrailingMetadata(kVerdictTrailer, "server");
    return {static_cast<grpc::StatusCode>(status.code()),
            std::string(Message(status).substr(0, kStatusMessageBytes))};
  }

  const Backend backend_;
  std::atomic<bool> stopping_ = false;
  CancellationWatch watch_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

StatusOr<std::unique_ptr<GrpcApi>> GrpcApi::Start(const Address& address, const Backend& backend) {
  auto api = std::make_unique<Api>(backend);
  HG_RETURN_IF_ERROR(api->Listen(address));
  return api;
}

}  // namespace hopgraph
