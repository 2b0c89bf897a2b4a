#include "client/remote_backup.h"

#include "client/connection.h"

namespace hopgraph {
namespace {

class RemoteRestore final : public Restore {
 public:
  RemoteRestore(RequestContext& context, const Remote& remote)
      : connection_(remote), call_(context, connection_) {}
  ~RemoteRestore() override { call_.get()->TryCancel(); }

  Status Start(RequestContext& context) {
    HG_ASSIGN_OR_RETURN(Connection::Stub* const stub, connection_.Reach(context));
    writer_ = stub->Restore(call_.get(), &summary_);
    return OkStatus();
  }

  Status Add(std::string_view entries) override {
    constexpr size_t kMessageBytes = 1 << 20;
    for (size_t at = 0; at < entries.size(); at += kMessageBytes) {
      v1::RestoreRequest step;
      step.set_entries(std::string(entries.substr(at, kMessageBytes)));
      if (writer_->Write(step)) continue;
      HG_RETURN_IF_ERROR(call_.Outcome(writer_->Finish(), /*may_have_written=*/false));
      return Internal("the server ended the restore early");
    }
    return OkStatus();
  }

  Status Commit() override {
    v1::RestoreRequest step;
    step.mutable_commit();
    writer_->WriteLast(step, {});
    return call_.Outcome(writer_->Finish(), /*may_have_written=*/true);
  }

 private:
  Connection connection_;
  Call call_;
  v1::Summary summary_;
  std::unique_ptr<grpc::ClientWriter<v1::RestoreRequest>> writer_;
};

}  // namespace

Status CallBackup(RequestContext& context, const Remote& remote,
                  const std::optional<HistoryPlace>& since, const BackupSink& sink) {
  v1::BackupRequest message;
  if (since) PutPlace(*message.mutable_since(), *since);
  return ReadStream<v1::Result>(context, remote, &v1::Hopgraph::Stub::Backup, message,
                                [&](const v1::Result& part) { return sink(part.text()); });
}

StatusOr<std::unique_ptr<Restore>> CallRestore(RequestContext& context, const Remote& remote) {
  auto restore = std::make_unique<RemoteRestore>(context, remote);
  HG_RETURN_IF_ERROR(restore->Start(context));
  return restore;
}

}  // namespace hopgraph
