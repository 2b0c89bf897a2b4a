#include "client/remote_dql_commands.h"

#include "client/connection.h"

namespace hopgraph {
namespace {

// Passes on the text of a result, and returns its summary.
StatusOr<v1::Summary> ReceiveText(Call& call, grpc::ClientReader<v1::Result>& reader,
                                  bool may_write, const WriteText& write) {
  v1::Result part;
  while (reader.Read(&part) && !part.has_summary()) {
    may_write = false;  // The answer follows the commit.
    if (const Status written = write(part.text()); !written.ok()) {
      call.get()->TryCancel();
      return written;
    }
  }
  for (v1::Result rest; reader.Read(&rest);) {
  }
  HG_RETURN_IF_ERROR(call.Outcome(reader.Finish(), may_write));
  if (!part.has_summary()) return Internal("the server's result has no end");
  call.Count(part.summary());
  return part.summary();
}

class RemoteDgraphLoad final : public DgraphLoad {
 public:
  RemoteDgraphLoad(RequestContext& context, Connection& server)
      : call_(context, server), stream_(server.stub().LoadDgraph(call_.get())) {}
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
  explicit RemoteDqlCommands(const Remote& remote) : server_(remote) {}

  StatusOr<std::string> Run(RequestContext& context, const DqlText& request,
                            const WriteText& write) override {
    v1::DqlRequest message;
    HG_RETURN_IF_ERROR(CheckUtf8(request.text));
    message.set_text(std::string(request.text));
    for (const auto& [name, value] : request.parameters) {
      HG_RETURN_IF_ERROR(CheckUtf8(name + '=' + value));
      (*message.mutable_parameters())[name] = value;
    }
    message.set_explain(static_cast<v1::SparqlRequest::Explain>(request.explain));
    HG_RETURN_IF_ERROR(server_.Reach());
    Call call(context, server_);
    HG_ASSIGN_OR_RETURN(const v1::Summary summary,
                        ReceiveText(call, *server_.stub().Dql(call.get(), message),
                                    request.explain != Explain::kPlan, write));
    return summary.plan();
  }

  StatusOr<std::unique_ptr<DgraphLoad>> BeginLoad(RequestContext& context,
                                                  const DgraphLoadOptions& options) override {
    HG_RETURN_IF_ERROR(server_.Reach());
    v1::LoadDgraphRequest step;
    step.mutable_begin()->set_schema(options.schema);
    step.mutable_begin()->set_schema_name(options.schema_name);
    step.mutable_begin()->set_new_uids(options.new_uids);
    auto load = std::make_unique<RemoteDgraphLoad>(context, server_);
    HG_RETURN_IF_ERROR(load->Send(step));
    return load;
  }

  StatusOr<DgraphExport> Export(RequestContext& context, DgraphFormat format,
                                const WriteText& write) override {
    HG_RETURN_IF_ERROR(server_.Reach());
    v1::ExportDgraphRequest message;
    message.set_json(format == DgraphFormat::kJson);
    Call call(context, server_);
    HG_ASSIGN_OR_RETURN(
        const v1::Summary summary,
        ReceiveText(call, *server_.stub().ExportDgraph(call.get(), message), false, write));
    return DgraphExport{summary.schema(), summary.inexact_values()};
  }

 private:
  Connection server_;
};

}  // namespace

std::unique_ptr<DqlCommands> MakeRemoteDqlCommands(const Remote& remote) {
  return std::make_unique<RemoteDqlCommands>(remote);
}

}  // namespace hopgraph
