#include "client/remote_dql_commands.h"

#include "client/connection.h"
#include "coordinator/dql_service.h"

namespace hopgraph {
namespace {

// Passes on the text of a result, and returns its summary.
template <class Request>
StatusOr<v1::Summary> ReceiveText(RequestContext& context, Connection& server,
                                  StreamMethod<v1::Result, Request> method, const Request& request,
                                  bool may_write, const WriteText& write) {
  Stakes stakes{may_write};
  return ReadResult(context, server, method, request, stakes, [&](const v1::Result& part) {
    stakes.repeatable = false;
    return write(part.text());
  });
}

class RemoteDgraphLoad final : public DgraphLoad {
 public:
  RemoteDgraphLoad(RequestContext& context, const Connection& server, Connection::Stub& stub)
      : call_(context, server), stream_(stub.LoadDgraph(call_.get())) {}
  ~RemoteDgraphLoad() override { call_.get()->TryCancel(); }

  Status Send(const v1::LoadDgraphRequest& step) {
    if (ended_) return FailedPrecondition("the load has already ended");
    return stream_->Write(step) ? OkStatus() : Broken(step.has_commit());
  }

  StatusOr<uint64_t> Read(ByteSource& source, const DgraphDocument& document) override {
    v1::LoadDgraphRequest step;
    step.mutable_file()->set_name(document.name);
    step.mutable_file()->set_json(document.format == DgraphFormat::kJson);
    step.mutable_file()->set_skip_bad_lines(document.on_bad_line != nullptr);
    HG_RETURN_IF_ERROR(Send(step));
    HG_RETURN_IF_ERROR(SendText(source, document.name));
    step.mutable_end_of_file();
    HG_RETURN_IF_ERROR(Send(step));
    for (v1::LoadDgraphReply reply; stream_->Read(&reply);) {
      if (reply.has_statements()) return reply.statements();
      if (!document.on_bad_line) continue;
      const Status go_on = document.on_bad_line(InvalidArgument("{}", reply.bad_line()));
      ended_ = !go_on.ok();
      HG_RETURN_IF_ERROR(go_on);
    }
    return Broken(false);
  }

  Status Commit() override {
    v1::LoadDgraphRequest step;
    step.mutable_commit();
    HG_RETURN_IF_ERROR(Send(step));
    stream_->WritesDone();
    return Finish(true);
  }

 private:
  Status SendText(ByteSource& source, std::string_view name) {
    constexpr size_t kPieceBytes = 256 << 10;
    v1::LoadDgraphRequest step;
    for (std::string& text = *step.mutable_text();;) {
      text.resize(kPieceBytes);
      const StatusOr<size_t> size = source.Read(text);
      if (!size.ok()) {
        ended_ = true;
        return absl::IsInvalidArgument(size.status()) ? WithContext(size.status(), name)
                                                      : size.status();
      }
      if (*size == 0) return OkStatus();
      text.resize(*size);
      HG_RETURN_IF_ERROR(Send(step));
    }
  }

  Status Finish(bool may_have_written) {
    ended_ = true;
    for (v1::LoadDgraphReply rest; stream_->Read(&rest);) {
    }
    return call_.Outcome(stream_->Finish(), may_have_written);
  }

  Status Broken(bool may_have_written) {
    HG_RETURN_IF_ERROR(Finish(may_have_written));
    return Internal("the server ended the load early");
  }

  Call call_;
  const std::unique_ptr<grpc::ClientReaderWriter<v1::LoadDgraphRequest, v1::LoadDgraphReply>>
      stream_;
  bool ended_ = false;
};

class RemoteDqlCommands final : public DqlCommands {
 public:
  explicit RemoteDqlCommands(std::shared_ptr<Connection> server) : server_(std::move(server)) {}

  StatusOr<std::string> Run(RequestContext& context, const DqlText& request,
                            const WriteText& write) override {
    HG_RETURN_IF_ERROR(CheckUtf8(request.text));
    for (const auto& [name, value] : request.parameters) {
      HG_RETURN_IF_ERROR(CheckUtf8(name + '=' + value));
    }
    v1::DqlRequest message;
    ToWire(request, message);
    const bool may_write =
        request.allow != sparql::Allow::kQuery && request.explain != Explain::kPlan;
    HG_ASSIGN_OR_RETURN(
        const v1::Summary summary,
        ReceiveText(context, *server_, &Connection::Stub::Dql, message, may_write, write));
    return summary.plan();
  }

  Status Alter(RequestContext& context, const DqlAlteration& alteration) override {
    HG_RETURN_IF_ERROR(CheckUtf8(alteration.text));
    v1::AlterRequest message;
    ToWire(alteration, message);
    return CallUnary(context, *server_, &Connection::Stub::Alter, message, true).status();
  }

  StatusOr<TransactionHandle> Begin(RequestContext& context, bool read_only) override {
    v1::BeginRequest message;
    message.set_read_only(read_only);
    HG_ASSIGN_OR_RETURN(const v1::Transaction begun,
                        CallUnary(context, *server_, &Connection::Stub::Begin, message, false));
    return FromWire(begun);
  }

  // A repeat gives the first outcome, so one that is unknown is asked for again.
  StatusOr<uint64_t> Commit(RequestContext& context,
                            const TransactionHandle& transaction) override {
    v1::Transaction message;
    ToWire(transaction, message);
    v1::Committed reply;
    Status doubt;
    const Status last = server_->Try(context, {}, [&](Connection::Stub& stub) {
      Call call(context, *server_);
      Status outcome = call.Outcome(stub.Commit(call.get(), message, &reply), true);
      if (!absl::IsUnknown(outcome)) return outcome;
      doubt = outcome;
      return Unavailable("{}", Message(outcome));
    });
    if (last.ok()) return reply.position();
    return doubt.ok() || absl::IsAborted(last) ? last : doubt;
  }

  Status Abort(RequestContext& context, const TransactionHandle& transaction) override {
    v1::Transaction message;
    ToWire(transaction, message);
    return CallUnary(context, *server_, &Connection::Stub::Abort, message, false).status();
  }

  StatusOr<std::unique_ptr<DgraphLoad>> BeginLoad(RequestContext& context,
                                                  const DgraphLoadOptions& options) override {
    HG_ASSIGN_OR_RETURN(Connection::Stub* const stub, server_->Reach(context));
    v1::LoadDgraphRequest step;
    step.mutable_begin()->set_schema(options.schema);
    step.mutable_begin()->set_schema_name(options.schema_name);
    step.mutable_begin()->set_new_uids(options.new_uids);
    auto load = std::make_unique<RemoteDgraphLoad>(context, *server_, *stub);
    HG_RETURN_IF_ERROR(load->Send(step));
    return load;
  }

  StatusOr<DgraphExport> Export(RequestContext& context, DgraphFormat format,
                                const WriteText& write) override {
    v1::ExportDgraphRequest message;
    message.set_json(format == DgraphFormat::kJson);
    HG_ASSIGN_OR_RETURN(
        const v1::Summary summary,
        ReceiveText(context, *server_, &Connection::Stub::ExportDgraph, message, false, write));
    return DgraphExport{summary.schema(), summary.inexact_values()};
  }

 private:
  const std::shared_ptr<Connection> server_;
};

}  // namespace

std::unique_ptr<DqlCommands> MakeRemoteDqlCommands(std::shared_ptr<Connection> server) {
  return std::make_unique<RemoteDqlCommands>(std::move(server));
}

}  // namespace hopgraph
