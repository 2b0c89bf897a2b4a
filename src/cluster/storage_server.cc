// The life of a storage process: it listens, and starts afresh once its store is of no more use.

#include <grpcpp/impl/service_type.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>

#include "analytics/library.h"
#include "base/clock.h"
#include "channel/dial_tls.h"
#include "cluster/cache_warmer.h"
#include "cluster/roles.h"
#include "cluster/seed.h"
#include "cluster/storage_service.h"
#include "cluster/worker_calls.h"

namespace hopgraph {
namespace {

class ListeningNode {
 public:
  ListeningNode(DataFolder folder, std::unique_ptr<Etcd> etcd, const StorageServerOptions& options,
                const analytics::Library& library, MemoryBudget& budget)
      : node_(std::move(folder), std::move(etcd), options, budget),
        service_(MakeStorageService(node_, budget)),
        budget_(budget),
        workers_(MakeWorkerService(library, budget)) {}
  ListeningNode(const ListeningNode&) = delete;
  ListeningNode& operator=(const ListeningNode&) = delete;
  ~ListeningNode() {
    node_.Stop();
    if (!server_) return;
    // Shutdown tells the callers to leave, but would wait for their idle lines. Calls that were
    // already on their way are answered first.
    const std::jthread hanging_up([this] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      lines_->HangUp();
    });
    server_->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
    lines_->Stop();
  }

  Status Listen(const std::string& address, const std::string& advertised) {
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(address, ClusterServerCredentials(), &port);
    lines_ = LineService::Make(*service_, budget_, builder);
    builder.RegisterService(workers_.get());
    builder.SetMaxReceiveMessageSize(-1);
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 1000);
    // So that the hops of a coordinator whose machine has vanished come to an end.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    server_ = builder.BuildAndStart();
    if (!server_) return FailedPrecondition("cannot listen on {}; is the port in use?", address);
    lines_->Start();
    const std::string bound = fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
    node_.Start(advertised.empty() ? bound : advertised);
    warmer_.emplace(node_.replica().budget(),
                    [this](RequestContext&) { return SourcesOf(node_.replica(), node_.names()); });
    return OkStatus();
  }

  const StorageNode& node() const { return node_; }

 private:
  StorageNode node_;
  const std::unique_ptr<CallHandler> service_;
  MemoryBudget& budget_;
  std::unique_ptr<LineService> lines_;
  const std::unique_ptr<grpc::Service> workers_;
  std::unique_ptr<grpc::Server> server_;
  std::optional<CacheWarmer> warmer_;
};

// Where a store waits to be deleted, so that a crash cannot leave half of one in use.
std::filesystem::path DroppedFolder(const std::filesystem::path& data) {
  return data / "dropped-store";
}

Status MoveStore(const std::filesystem::path& data, const std::filesystem::path& to) {
  std::error_code error;
  std::filesystem::rename(StoreFolder(data), to, error);
  if (!error) return OkStatus();
  return Internal("cannot move the store to {}: {}", to.string(), error.message());
}

// The cluster has not confirmed that it can do without this store, so it is left to the operator.
Status SetDamagedStoreAside(const std::filesystem::path& data, const Status& damage) {
  for (int number = 1;; ++number) {
    const std::filesystem::path aside = data / fmt::format("damaged-store-{}", number);
    if (std::error_code ignored; exists(aside, ignored)) continue;
    spdlog::error("{}; moving it to {} and joining as a new node", Message(damage), aside.string());
    return MoveStore(data, aside);
  }
}

class RejoiningServer final : public StorageServer {
 public:
  RejoiningServer(std::unique_ptr<Etcd> etcd, StorageServerOptions options, MemoryBudget& budget)
      : etcd_(std::move(etcd)), options_(std::move(options)), budget_(budget) {}

  Status Start() {
    HG_ASSIGN_OR_RETURN(library_, analytics::Library::Load(options_.plugins));
    HG_RETURN_IF_ERROR(Open());
    supervisor_ = std::jthread([this](const std::stop_token& stop) {
      Status status;
      while (status.ok() && Pause(stop, std::chrono::milliseconds(100))) status = Supervise();
      const std::lock_guard lock(mutex_);
      health_ = status;
    });
    return OkStatus();
  }

  Status Health() const override {
    const std::lock_guard lock(mutex_);
    return health_;
  }

 private:
  Status Open() {
    std::error_code ignored;
    std::filesystem::remove_all(DroppedFolder(options_.data), ignored);
    StatusOr<DataFolder> folder = OpenStorageNodeFolder(options_.data, budget_);
    if (absl::IsDataLoss(folder.status()) && options_.replicas > 1) {
      HG_RETURN_IF_ERROR(SetDamagedStoreAside(options_.data, folder.status()));
      folder = OpenStorageNodeFolder(options_.data, budget_);
    }
    HG_RETURN_IF_ERROR(folder.status());
    HG_ASSIGN_OR_RETURN(std::unique_ptr<Etcd> etcd, Etcd::Make(options_.etcd));
    return running_.emplace(*std::move(folder), std::move(etcd), options_, library_, budget_)
        .Listen(options_.listen, options_.advertise);
  }

  // Fails with a fault that needs an operator.
  Status Supervise() {
    Status fault = running_->node().health();
    if (fault.ok()) return OkStatus();
    const StatusOr<bool> dropped = WasDropped(*etcd_, running_->node().token());
    if (!dropped.ok()) return OkStatus();  // Until etcd answers.
    const Status damage = running_->node().database().damage();
    if (!*dropped && (damage.ok() || options_.replicas == 1)) return fault;
    running_.reset();
    if (*dropped) spdlog::warn("emptying the store of this dropped node, and joining as a new one");
    HG_RETURN_IF_ERROR(*dropped ? MoveStore(options_.data, DroppedFolder(options_.data))
                                : SetDamagedStoreAside(options_.data, damage));
    return Open();
  }

  const std::unique_ptr<Etcd> etcd_;
  const StorageServerOptions options_;
  MemoryBudget& budget_;
  analytics::Library library_;
  std::optional<ListeningNode> running_;  // The supervisor's, once that runs.
  mutable std::mutex mutex_;
  Status health_;
  std::jthread supervisor_;
};

}  // namespace

StatusOr<std::unique_ptr<StorageServer>> StorageServer::Start(const StorageServerOptions& options,
                                                              MemoryBudget& budget) {
  const std::string_view dialled = options.advertise.empty() ? options.listen : options.advertise;
  const std::string_view host = dialled.substr(0, dialled.rfind(':'));
  if (host.empty() || host == dialled || host == "0.0.0.0" || host == "[::]" ||
      options.advertise.ends_with(":0")) {
    return InvalidArgument(
        "\"{}\" is not a HOST:PORT that the other processes can dial; give one with --advertise",
        dialled);
  }
  HG_ASSIGN_OR_RETURN(std::unique_ptr<Etcd> etcd, Etcd::Make(options.etcd));
  auto server = std::make_unique<RejoiningServer>(std::move(etcd), options, budget);
  HG_RETURN_IF_ERROR(server->Start());
  return server;
}

}  // namespace hopgraph
