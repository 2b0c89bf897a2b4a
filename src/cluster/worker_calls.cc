#include "cluster/worker_calls.h"

#include <grpcpp/channel.h>

#include "cluster/cancellation_watch.h"
#include "cluster/rpc.h"
#include "proto/workers.grpc.pb.h"

namespace hopgraph {
namespace {

template <class Stream>
bool ReadPayload(Stream& stream, std::string& payload) {
  workers::Message message;
  if (!stream.Read(&message)) return false;
  payload = std::move(*message.mutable_payload());
  return true;
}

template <class Stream>
bool WritePayload(Stream& stream, std::string payload) {
  workers::Message message;
  message.set_payload(std::move(payload));
  return stream.Write(message);
}

class WorkerCall final : public analytics::NodeCall {
 public:
  WorkerCall(RequestContext& context, const std::shared_ptr<grpc::Channel>& channel)
      : on_cancel_(context.stop_token(), [this] { Cancel(); }) {
    if (context.deadline() != RequestContext::Clock::time_point::max()) {
      call_.set_deadline(std::chrono::system_clock::now() +
                         (context.deadline() - RequestContext::Clock::now()));
    }
    stream_ = workers::Workers::NewStub(channel)->Call(&call_);
  }
  ~WorkerCall() override {
    call_.TryCancel();
    stream_->Finish();
  }

  bool Read(std::string& message) override { return ReadPayload(*stream_, message); }
  bool Write(std::string message, bool /*last*/) override {
    return WritePayload(*stream_, std::move(message));
  }
  void Cancel() override { call_.TryCancel(); }

 private:
  grpc::ClientContext call_;
  std::stop_callback<std::function<void()>> on_cancel_;
  std::unique_ptr<grpc::ClientReaderWriter<workers::Message, workers::Message>> stream_;
};

analytics::CallNode NodeCaller() {
  return [connections = std::make_shared<Connections>()](
             RequestContext& context,
             const std::string& address) -> StatusOr<std::unique_ptr<analytics::NodeCall>> {
    NodeConnection& connection = connections->To(address);
    HG_RETURN_IF_ERROR(WithContext(connection.Await(context, kConnectPatience), address));
    return std::make_unique<WorkerCall>(context, connection.channel());
  };
}

class WorkerService final : public workers::Workers::Service {
 public:
  using Stream = grpc::ServerReaderWriter<workers::Message, workers::Message>;

  WorkerService(const analytics::Library& library, MemoryBudget& budget)
      : host_(analytics::WorkerHost::Make(library, NodeCaller())), budget_(budget) {}

  // The caller's deadline arrives as a cancellation.
  grpc::Status Call(grpc::ServerContext* call, Stream* stream) override {
    RequestContext context(budget_);
    const CancellationWatch::Scope watched(watch_, context, [&] { return call->IsCancelled(); });
    Served served(*stream);
    return host_->Serve(context, served).ok() ? grpc::Status::OK : grpc::Status::CANCELLED;
  }

 private:
  class Served final : public MessageStream {
   public:
    explicit Served(Stream& stream) : stream_(stream) {}
    bool Read(std::string& message) override { return ReadPayload(stream_, message); }
    bool Write(std::string message, bool /*last*/) override {
      return WritePayload(stream_, std::move(message));
    }

   private:
    Stream& stream_;
  };

  const std::unique_ptr<analytics::WorkerHost> host_;
  MemoryBudget& budget_;
  CancellationWatch watch_;
};

}  // namespace

analytics::WorkerNodes WorkerNodesOf(Cluster& cluster) {
  const auto addresses = [&cluster](RequestContext& context) -> StatusOr<std::vector<std::string>> {
    HG_ASSIGN_OR_RETURN(const std::vector<ServerStatus> servers, cluster.ListServers(context));
    std::vector<std::string> ready;
    for (const ServerStatus& server : servers) {
      if (server.health.ok() && !server.draining) ready.push_back(server.address);
    }
    return ready;
  };
  return {addresses, NodeCaller()};
}

std::unique_ptr<grpc::Service> MakeWorkerService(const analytics::Library& library,
                                                 MemoryBudget& budget) {
  return std::make_unique<WorkerService>(library, budget);
}

}  // namespace hopgraph
