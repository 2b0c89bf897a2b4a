#include "server/hopgraph_grpc.h"

#include <array>
#include <mutex>

#include "backup/restore.h"
#include "backup/writer.h"
#include "base/parallel.h"
#include "channel/message_size.h"
#include "proto/hopgraph.grpc.pb.h"
#include "server/access_call.h"
#include "server/arrays.h"
#include "server/change_stream.h"
#include "server/cluster_commands.h"
#include "server/dgraph_load_call.h"
#include "server/dgraph_protocol.h"
#include "server/limits.h"
#include "server/wire.h"

namespace hopgraph {
namespace {

using ResultWriter = grpc::ServerWriter<v1::Result>;

constexpr size_t kTextPieceBytes = size_t{1} << 20;

// Sends a result as packed columns, as arrays or as text.
class ResultStream final : public ResultSink {
 public:
  ResultStream(Visit& visit, ResultWriter& writer) : visit_(visit), writer_(writer) {}

  // The sink for a request's `format`.
  StatusOr<ResultSink*> SinkFor(const std::string& format_name) {
    as_arrays_ = format_name == "arrays";
    if (format_name.empty() || as_arrays_) return this;
    const std::optional<Format> format = FormatOfName(format_name);
    if (!format) return InvalidArgument("'{}' is not the name of a format", format_name);
    text_ = MakeResultWriter(*format, [this](std::string_view text) { return SendText(text); });
    return text_.get();
  }

  Status SendText(std::string_view text) {
    for (size_t at = 0; at < text.size(); at += kTextPieceBytes) {
      v1::Result result;
      result.set_text(std::string(text.substr(at, kTextPieceBytes)));
      HG_RETURN_IF_ERROR(Send(result));
    }
    return OkStatus();
  }

  Status SendProgress(const AlgorithmProgress& progress) {
    v1::Result result;
    ToWire(progress, *result.mutable_progress());
    return Send(result);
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
    if (as_arrays_) {
      return RowsAsArrays(columns, count, std::bind_front(&ResultStream::SendArrays, this));
    }
    return PackRows(columns, count, [this](std::string bytes, size_t rows) {
      v1::Result result;
      result.mutable_rows()->set_count(rows);
      result.mutable_rows()->set_columns(std::move(bytes));
      return Send(result);
    });
  }
  Status BeginGraph() override {
    if (as_arrays_) {
      return BeginTable(std::array<std::string, 4>{"subject", "predicate", "object", "graph"});
    }
    v1::Result result;
    result.mutable_graph();
    return Send(result);
  }
  Status Statements(const Quads& quads) override {
    if (as_arrays_) return QuadsAsArrays(quads, std::bind_front(&ResultStream::SendArrays, this));
    return PackQuads(quads, [this](std::string bytes, size_t /*rows*/) {
      v1::Result result;
      result.set_quads(std::move(bytes));
      return Send(result);
    });
  }
  Status End() override { return OkStatus(); }

 private:
  Status SendArrays(v1::Result::Rows& rows) {
    v1::Result result;
    *result.mutable_rows() = std::move(rows);
    return Send(result);
  }
  Status Send(const v1::Result& result) {
    HG_RETURN_IF_ERROR(CheckMessageSize("a row of the result", result.ByteSizeLong()));
    const std::lock_guard lock(mutex_);
    return WriteTo(visit_, writer_, result) ? OkStatus() : Cancelled("the client has left");
  }

  Visit& visit_;
  ResultWriter& writer_;
  std::mutex mutex_;
  std::unique_ptr<ResultSink> text_;
  bool as_arrays_ = false;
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
Status ReceiveBatches(Visit& visit, grpc::ServerReader<v1::LoadRequest>& reader, Load& load) {
  TaskGroup helpers;
  while (!helpers.failed()) {
    const auto step = std::make_shared<v1::LoadRequest>();
    if (!ReadFrom(visit, reader, *step)) return Cancelled("the load ended without a commit");
    if (step->has_commit()) break;
    if (!step->has_quads() && !step->has_rows()) {
      return InvalidArgument("only 'quads', 'rows' and 'commit' may follow 'begin'");
    }
    const auto add = [step, &load]() -> Status {
      HG_ASSIGN_OR_RETURN(const Quads quads, step->has_rows() ? QuadsOfArrays(step->rows())
                                                              : UnpackQuads(step->quads()));
      return load.Add(quads);
    };
    if (!helpers.TryRun(add)) HG_RETURN_IF_ERROR(add());
  }
  return helpers.Wait();
}

std::unique_ptr<DqlCommands> DqlCommandsOf(const Visit& visit) {
  return DqlCommands::Make(visit.backend().cluster, *visit.backend().coordinator.dql());
}

StatusOr<TransactionHandle> Presented(Visit& visit, const v1::Transaction& message) {
  if (message.id() == 0) return InvalidArgument("a transaction needs the id that Begin gave");
  visit.PresentTicket(message.ticket());
  return FromWire(message);
}

StatusOr<const Archive*> ArchiveOf(const Visit& visit) {
  const Archive* archive = visit.backend().cluster.archive();
  if (archive == nullptr) return PermissionDenied("only a guardian of namespace 0 may do this");
  return archive;
}

class HopgraphService final : public v1::Hopgraph::Service {
 public:
  explicit HopgraphService(GrpcCalls& calls) : calls_(calls) {}

 private:
  grpc::Status Sparql(grpc::ServerContext* call, const v1::SparqlRequest* message,
                      ResultWriter* writer) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      visit.Describe(RequestKind::kSparqlQuery, message->text());
      if (message->text().size() > limits::kRequestBytes) {
        return InvalidArgument("the request passes {} MiB", limits::kRequestBytes >> 20);
      }
      Reservation memory(context.budget());  // The parser counts the text.
      if (!message->parameters().empty()) {
        HG_RETURN_IF_ERROR(
            ReserveForParsing(message->ByteSizeLong() - message->text().size(), memory));
      }
      HG_ASSIGN_OR_RETURN(const SparqlRequest request, FromWire(*message));
      visit.PresentTicket(request.transaction.ticket);
      ResultStream stream(visit, *writer);
      HG_ASSIGN_OR_RETURN(ResultSink* const sink, stream.SinkFor(message->format()));
      HG_ASSIGN_OR_RETURN(const auto outcome,
                          visit.backend().coordinator.Sparql(context, request, *sink));
      stream.Finish(Summarize(context, outcome));
      return OkStatus();
    });
  }

  grpc::Status Export(grpc::ServerContext* call, const v1::ExportRequest* message,
                      ResultWriter* writer) override {
    return calls_.Handle(*call, Role::kUser, Seconds::zero(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      visit.Describe(RequestKind::kExport, "Export");
      HG_ASSIGN_OR_RETURN(const GraphTarget target, FromWire(message->target()));
      ResultStream stream(visit, *writer);
      HG_ASSIGN_OR_RETURN(ResultSink* const sink, stream.SinkFor(message->format()));
      HG_RETURN_IF_ERROR(visit.backend().coordinator.Export(context, target, *sink));
      stream.Finish(Summarize(context, {}));
      return OkStatus();
    });
  }

  grpc::Status Run(grpc::ServerContext* call, const v1::RunRequest* message,
                   ResultWriter* writer) override {
    return calls_.Handle(*call, Role::kUser, Seconds::zero(), [&](Visit& visit) -> Status {
      visit.Describe(RequestKind::kAlgorithm, "run " + message->algorithm());
      ResultStream stream(visit, *writer);
      HG_ASSIGN_OR_RETURN(ResultSink* const sink, stream.SinkFor(message->format()));
      AlgorithmRequest request = FromWire(*message);
      request.observe = std::bind_front(&ResultStream::SendProgress, &stream);
      HG_RETURN_IF_ERROR(visit.backend().coordinator.RunAlgorithm(visit.context(), request, *sink));
      stream.Finish(Summarize(visit.context(), {.was_update = !request.write.empty()}));
      return OkStatus();
    });
  }

  grpc::Status Load(grpc::ServerContext* call, grpc::ServerReader<v1::LoadRequest>* reader,
                    v1::Summary* summary) override {
    return calls_.Handle(*call, Role::kUser, Seconds::zero(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      visit.Describe(RequestKind::kLoad, "Load");
      v1::LoadRequest first;
      if (!ReadFrom(visit, *reader, first) || !first.has_begin()) {
        return InvalidArgument("a load starts with 'begin'");
      }
      HG_ASSIGN_OR_RETURN(const GraphTarget target, FromWire(first.begin().target()));
      HG_ASSIGN_OR_RETURN(const auto load, visit.backend().coordinator.BeginLoad(
                                               context, target, first.begin().replace()));
      HG_RETURN_IF_ERROR(ReceiveBatches(visit, *reader, *load));
      HG_RETURN_IF_ERROR(load->Commit());
      *summary = Summarize(context, {.was_update = true});
      return OkStatus();
    });
  }

  grpc::Status Begin(grpc::ServerContext* call, const v1::BeginRequest* message,
                     v1::Transaction* reply) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) -> Status {
      visit.Describe("Begin");
      HG_ASSIGN_OR_RETURN(const TransactionHandle begun,
                          DqlCommandsOf(visit)->Begin(visit.context(), message->read_only()));
      ToWire({begun.id, visit.TicketFor(begun.id)}, *reply);
      return OkStatus();
    });
  }

  grpc::Status Commit(grpc::ServerContext* call, const v1::Transaction* message,
                      v1::Committed* reply) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) -> Status {
      visit.Describe(RequestKind::kCommit, "Commit");
      HG_ASSIGN_OR_RETURN(const TransactionHandle transaction, Presented(visit, *message));
      HG_ASSIGN_OR_RETURN(const uint64_t position,
                          DqlCommandsOf(visit)->Commit(visit.context(), transaction));
      reply->set_position(position);
      return OkStatus();
    });
  }

  grpc::Status Abort(grpc::ServerContext* call, const v1::Transaction* message,
                     v1::Summary* /*summary*/) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) -> Status {
      visit.Describe(RequestKind::kCommit, "Abort");
      HG_ASSIGN_OR_RETURN(const TransactionHandle transaction, Presented(visit, *message));
      return DqlCommandsOf(visit)->Abort(visit.context(), transaction);
    });
  }

  grpc::Status Alter(grpc::ServerContext* call, const v1::AlterRequest* message,
                     v1::Summary* summary) override {
    return calls_.Handle(*call, Role::kUser, Seconds::zero(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      visit.Describe(RequestKind::kAlter, "Alter");
      Reservation memory(context.budget());
      HG_RETURN_IF_ERROR(ReserveForParsing(message->ByteSizeLong(), memory));
      HG_ASSIGN_OR_RETURN(const DqlAlteration alteration, FromWire(*message));
      HG_RETURN_IF_ERROR(DqlCommandsOf(visit)->Alter(context, alteration));
      *summary = Summarize(context, {.was_update = true});
      return OkStatus();
    });
  }

  grpc::Status Dql(grpc::ServerContext* call, const v1::DqlRequest* message,
                   ResultWriter* writer) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      visit.Describe(RequestKind::kDqlQuery, message->text());
      Reservation memory(context.budget());
      HG_RETURN_IF_ERROR(ReserveForParsing(message->ByteSizeLong(), memory));
      HG_ASSIGN_OR_RETURN(const DqlText request, FromWire(*message));
      visit.PresentTicket(request.transaction.ticket);
      ResultStream stream(visit, *writer);
      HG_ASSIGN_OR_RETURN(std::string plans,
                          DqlCommandsOf(visit)->Run(
                              context, request, std::bind_front(&ResultStream::SendText, &stream)));
      stream.Finish(Summarize(context, {.plan = std::move(plans)}));
      return OkStatus();
    });
  }

  grpc::Status LoadDgraph(
      grpc::ServerContext* call,
      grpc::ServerReaderWriter<v1::LoadDgraphReply, v1::LoadDgraphRequest>* stream) override {
    return calls_.Handle(*call, Role::kUser, Seconds::zero(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      visit.Describe(RequestKind::kLoad, "LoadDgraph");
      return ServeDgraphLoad(context, *DqlCommandsOf(visit),
                             {[&](auto& step) { return ReadFrom(visit, *stream, step); },
                              [&](const auto& reply) { return WriteTo(visit, *stream, reply); }});
    });
  }

  // For guardians, as it holds the hashes of password predicates.
  grpc::Status ExportDgraph(grpc::ServerContext* call, const v1::ExportDgraphRequest* message,
                            ResultWriter* writer) override {
    return calls_.Handle(*call, Role::kGuardian, Seconds::zero(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      visit.Describe(RequestKind::kExport, "ExportDgraph");
      ResultStream stream(visit, *writer);
      HG_ASSIGN_OR_RETURN(DgraphExport exported,
                          DqlCommandsOf(visit)->Export(
                              context, message->json() ? DgraphFormat::kJson : DgraphFormat::kRdf,
                              std::bind_front(&ResultStream::SendText, &stream)));
      v1::Summary summary = Summarize(context, {});
      summary.set_schema(std::move(exported.schema));
      summary.set_inexact_values(exported.inexact_values);
      stream.Finish(std::move(summary));
      return OkStatus();
    });
  }

  grpc::Status Administer(grpc::ServerContext* call, const v1::AdministerRequest* message,
                          v1::AdministerReply* reply) override {
    return calls_.Handle(*call, Role::kOperator, Seconds::zero(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      visit.Describe("Administer");
      if (!v1::AdministerRequest::Action_IsValid(message->action())) {
        return InvalidArgument("'action' has a value that this server does not know");
      }
      const ClusterRequest request{static_cast<ClusterRequest::Action>(message->action()),
                                   message->predicate(),
                                   message->subject(),
                                   message->node(),
                                   message->from(),
                                   message->json()};
      HG_ASSIGN_OR_RETURN(ClusterReply answer,
                          RunClusterCommand(context, visit.backend().cluster, request));
      reply->set_text(std::move(answer.text));
      reply->set_finding(std::move(answer.finding));
      return OkStatus();
    });
  }

  grpc::Status Access(grpc::ServerContext* call, const v1::AccessRequest* message,
                      v1::Listing* reply) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) -> Status {
      visit.Describe("Access");
      HG_ASSIGN_OR_RETURN(const AccessRequest request, FromWire(*message));
      HG_ASSIGN_OR_RETURN(AccessReply answer, ServeAccessCommand(visit, request));
      reply->set_text(std::move(answer.text));
      return OkStatus();
    });
  }

  grpc::Status Requests(grpc::ServerContext* call, const v1::RequestsRequest* message,
                        v1::Listing* reply) override {
    return calls_.Handle(*call, Role::kGuardian, calls_.query_timeout(), [&](Visit& visit) {
      std::optional<Namespace> space = visit.context().space();
      if (space == kDefaultNamespace) space.reset();  // Its guardians look after all.
      RunningRequests& requests = calls_.gate().requests();
      if (message->kill() != 0) return requests.Kill(space, message->kill());
      reply->set_text(requests.List(space, visit.context()));
      return OkStatus();
    });
  }

  grpc::Status Backup(grpc::ServerContext* call, const v1::BackupRequest* message,
                      ResultWriter* writer) override {
    return calls_.Handle(*call, Role::kOperator, Seconds::zero(), [&](Visit& visit) -> Status {
      visit.Describe(RequestKind::kExport, "Backup");
      HG_ASSIGN_OR_RETURN(const Archive* const archive, ArchiveOf(visit));
      ByteReader in(message->since());
      const auto since = in.rest().empty() ? std::nullopt : std::optional(GetPlace(in));
      ResultStream stream(visit, *writer);
      return WriteBackup(visit.context(), *archive, since,
                         std::bind_front(&ResultStream::SendText, &stream));
    });
  }

  grpc::Status Restore(grpc::ServerContext* call, grpc::ServerReader<v1::RestoreRequest>* reader,
                       v1::Summary* /*summary*/) override {
    return calls_.Handle(*call, Role::kOperator, Seconds::zero(), [&](Visit& visit) -> Status {
      visit.Describe(RequestKind::kLoad, "Restore");
      HG_ASSIGN_OR_RETURN(const Archive* const archive, ArchiveOf(visit));
      HG_ASSIGN_OR_RETURN(const auto restore, Restore::Begin(visit.context(), *archive,
                                                             calls_.gate().controls_access()));
      for (v1::RestoreRequest step; ReadFrom(visit, *reader, step);) {
        if (step.has_commit()) return restore->Commit();
        HG_RETURN_IF_ERROR(restore->Add(step.entries()));
      }
      return Cancelled("the restore ended without a commit");
    });
  }

  grpc::Status Changes(grpc::ServerContext* call, const v1::ChangesRequest* message,
                       grpc::ServerWriter<v1::Change>* writer) override {
    return calls_.Handle(*call, Role::kUser, Seconds::zero(), [&](Visit& visit) {
      visit.Describe("Changes");
      return StreamChanges(visit, *message, [&](const v1::Change& change) {
        return WriteTo(visit, *writer, change) ? OkStatus() : Cancelled("the client has left");
      });
    });
  }

  GrpcCalls& calls_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeHopgraphService(GrpcCalls& calls) {
  return std::make_unique<HopgraphService>(calls);
}

}  // namespace hopgraph
