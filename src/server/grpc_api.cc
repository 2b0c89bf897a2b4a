#include "server/grpc_api.h"

#include <grpcpp/impl/service_type.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <array>

#include "channel/dial_tls.h"
#include "server/ask_service.h"
#include "server/dgraph_grpc.h"
#include "server/grpc_listener.h"
#include "server/hopgraph_grpc.h"
#include "server/limits.h"
#include "server/live_grpc.h"
#include "server/objects_grpc.h"
#include "server/sockets.h"
#include "server/standard_services.h"

namespace hopgraph {
namespace {

constexpr std::chrono::seconds kShutdownGrace{2};
// What reflection describes, and health checks answer for.
constexpr std::array kPublicServices = {
    "api.Dgraph",
    "grpc.health.v1.Health",
    "grpc.reflection.v1alpha.ServerReflection",
    "hopgraph.objects.v1.Objects",
    "hopgraph.v1.Feeds",
    "hopgraph.v1.Hopgraph",
    "hopgraph.v1.Knowledge",
    "hopgraph.v1.Live",
};

// gRPC receives a whole message before it checks the size or we the caller. Past its quota, it ends
// calls until there is room.
void LimitMemory(const Gate& gate, grpc::ServerBuilder& builder) {
  const size_t buffers = std::max(gate.budget().limit() / 4, limits::kLeastGrpcBufferBytes);
  builder.SetResourceQuota(
      grpc::ResourceQuota().Resize(buffers).SetMaxThreads(limits::kConnections));
  builder.SetMaxReceiveMessageSize(
      static_cast<int>(std::min(buffers / 2, limits::kGrpcMessageBytes)));
  // ParseMessage inflates gzip instead. That is outside the quota, so strangers may not use it.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, !gate.controls_access());
}

class Api final : public GrpcApi {
 public:
  explicit Api(Gate& gate) : calls_(gate) {}
  ~Api() override {
    listener_.reset();
    calls_.Stop();
    if (!server_) return;
    server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
    objects_->Stop();
  }

  Status Listen(const Address& address, const Tls* tls) {
    constexpr int kSilenceMilliseconds = std::chrono::milliseconds(limits::kSilence).count();
    constexpr int kHeadMilliseconds = std::chrono::milliseconds(limits::kHeadTime).count();
    StatusOr<Descriptor> socket = ListenOn(address);
    if (!socket.ok()) {
      return WithContext(socket.status(), "cannot listen for gRPC on " + address.ToString());
    }
    grpc::ServerBuilder builder;
    // By default all but two idle threads end, and each that ends makes the allocator walk its
    // heap.
    constexpr int kIdleThreads = 64;
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kIdleThreads);
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        ServerCredentialsOf(tls));
    builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHeadMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kSilenceMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kSilenceMilliseconds);
    // Clients may ping while a long query or commit keeps the server silent.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
    LimitMemory(calls_.gate(), builder);
    builder.RegisterService(hopgraph_.get());
    builder.RegisterService(dgraph_.get());
    objects_ = ObjectsApi::Make(calls_, builder);
    builder.RegisterService(health_.get());
    builder.RegisterService(reflection_.get());
    builder.RegisterService(live_.get());
    builder.RegisterService(feeds_.get());
    builder.RegisterService(knowledge_.get());
    server_ = builder.BuildAndStart();
    if (!server_) return Unavailable("cannot serve gRPC on {}", address.ToString());
    objects_->Start();
    const auto serve = [this](int connection) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters accepted;
      accepted.fd = connection;
      acceptor_->HandleNewConnection(&accepted);
    };
    listener_.emplace(*std::move(socket), serve, [this] { return calls_.BusyPorts(); });
    return OkStatus();
  }

  uint16_t port() const override { return listener_->port(); }

 private:
  GrpcCalls calls_;
  const std::unique_ptr<grpc::Service> hopgraph_ = MakeHopgraphService(calls_);
  const std::unique_ptr<grpc::Service> dgraph_ = MakeDgraphService(calls_);
  std::unique_ptr<ObjectsApi> objects_;
  const std::unique_ptr<grpc::Service> health_ = MakeHealthService(calls_, kPublicServices);
  const std::unique_ptr<grpc::Service> reflection_ = MakeReflectionService(calls_, kPublicServices);
  const std::unique_ptr<grpc::Service> live_ = MakeLiveService(calls_);
  const std::unique_ptr<grpc::Service> feeds_ = MakeFeedsService(calls_);
  const std::unique_ptr<grpc::Service> knowledge_ = MakeKnowledgeService(calls_);
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<grpc::Server> server_;
  std::optional<GrpcListener> listener_;
};

}  // namespace

StatusOr<std::unique_ptr<GrpcApi>> GrpcApi::Start(const Address& address, Gate& gate,
                                                  const Tls* tls) {
  auto api = std::make_unique<Api>(gate);
  HG_RETURN_IF_ERROR(api->Listen(address, tls));
  return api;
}

}  // namespace hopgraph
