// The commands that run until they are told to stop.
#include <absl/strings/ascii.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "access/authenticator.h"
#include "base/scratch_file.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/process.h"
#include "cluster/roles.h"
#include "monitor/process_metrics.h"
#include "server/grpc_api.h"
#include "server/http_api.h"
#include "server/library_logs.h"
#include "server/server_metrics.h"

namespace hopgraph {
namespace {

constexpr std::chrono::seconds kHealthInterval{1};

Status CheckReach(const ServeCommand& command, const Address& address) {
  const bool has_users = !command.access_key_file.empty();
  const bool has_tls = !command.tls.certificate.empty();
  if (address.IsLoopback() || (has_users && has_tls)) return OkStatus();
  if (!command.insecure) {
    return InvalidArgument(
        "{} is not a loopback address, so it needs --access-key-file, --tls-cert and --tls-key, or "
        "else --insecure",
        address.ToString());
  }
  spdlog::warn("whoever can {} {} can read and change all data",
               has_users ? "see the traffic to" : "reach", address.ToString());
  return OkStatus();
}

// `exposed` is what an open address lets a stranger do.
Status CheckReach(const StorageCommand& command, const std::string& text,
                  std::string_view exposed) {
  HG_ASSIGN_OR_RETURN(const Address address, ParseAddressWithPort(text));
  if (address.IsLoopback() || !command.node_tls.certificate.empty()) return OkStatus();
  if (!command.insecure) {
    return InvalidArgument(
        "{} is not a loopback address, so it needs --node-cert, --node-key and --node-ca, or else "
        "--insecure",
        address.ToString());
  }
  spdlog::warn("whoever can reach {} can {}", address.ToString(), exposed);
  return OkStatus();
}

// Null without access control.
StatusOr<std::unique_ptr<Authenticator>> AuthenticatorOf(const ServeCommand& command,
                                                         Cluster& cluster, MemoryBudget& budget) {
  if (command.access_key_file.empty()) return std::unique_ptr<Authenticator>();
  AccessOptions options{.token_lifetime = std::chrono::seconds(command.token_seconds)};
  HG_ASSIGN_OR_RETURN(options.key, ReadSecret(command.access_key_file));
  if (!command.root_password_file.empty()) {
    HG_ASSIGN_OR_RETURN(options.root_password, ReadSecret(command.root_password_file));
  }
  HG_ASSIGN_OR_RETURN(auto authenticator, Authenticator::Make(cluster, budget, options));
  // If the cluster is not up yet, the first login does this.
  const Status refreshed = authenticator->Refresh();
  if (absl::IsFailedPrecondition(refreshed)) return refreshed;
  return authenticator;
}

// A forgotten option must not open a store that has been closed.
Status CheckUsersAreHonoured(const ServeCommand& command, Cluster& cluster) {
  if (!command.access_key_file.empty() || command.insecure || !HasUsers(cluster)) return OkStatus();
  return FailedPrecondition(
      "the store has users, so it needs --access-key-file, or else --insecure");
}

void LogListener(std::string_view protocol, Address address, uint16_t port) {
  address.port = port;
  spdlog::info("serving {} on {}", protocol, address.ToString());
}

void StartServerLog(const MonitorOptions& options) {
  StartLogging(options.log);
  CaptureLibraryLogs();
}

// Empty if there is none.
StatusOr<std::string> MetricsTokenOf(const MonitorOptions& options) {
  constexpr size_t kLeastBytes = 16;
  if (options.metrics_token_file.empty()) return std::string();
  HG_ASSIGN_OR_RETURN(std::string token, ReadSecret(options.metrics_token_file));
  if (token.size() >= kLeastBytes && std::ranges::all_of(token, absl::ascii_isgraph)) return token;
  return InvalidArgument("{} must hold one word of at least {} ASCII characters",
                         options.metrics_token_file, kLeastBytes);
}

// Null without --http.
StatusOr<std::unique_ptr<HttpListener>> StartHttpOf(const StorageCommand& command,
                                                    const MemoryBudget& budget) {
  if (!command.http) return std::unique_ptr<HttpListener>();
  HG_ASSIGN_OR_RETURN(const Address address, ParseAddressWithPort(*command.http));
  HG_ASSIGN_OR_RETURN(const std::optional<Tls> tls, ReadTls(command.node_tls));
  HG_RETURN_IF_ERROR(CheckReach(command, *command.http, "probe this node without TLS"));
  HG_ASSIGN_OR_RETURN(const std::string token, MetricsTokenOf(command.monitor));
  const auto collect = [&node = command.node, &budget](Scrape& scrape) {
    CollectProcess(budget, scrape);
    CollectStore(node.data, scrape);
    CollectStorageNode(node.log_capacity, scrape);
  };
  HG_ASSIGN_OR_RETURN(auto http, StartNodeHttp(address, tls ? &*tls : nullptr, {token, collect}));
  LogListener(tls ? "HTTPS" : "HTTP", address, http->port());
  return http;
}

}  // namespace

Status Run(const ServeCommand& command) {
  StartServerLog(command.monitor);
  HG_ASSIGN_OR_RETURN(const Address http_address, ParseAddressWithPort(command.http));
  HG_ASSIGN_OR_RETURN(const Address grpc_address, ParseAddressWithPort(command.grpc));
  HG_RETURN_IF_ERROR(CheckReach(command, http_address));
  HG_RETURN_IF_ERROR(CheckReach(command, grpc_address));
  HG_ASSIGN_OR_RETURN(const std::optional<Tls> identity, ReadTls(command.tls));
  const Tls* const tls = identity ? &*identity : nullptr;
  HG_ASSIGN_OR_RETURN(const std::string metrics_token, MetricsTokenOf(command.monitor));
  ShutdownSignal shutdown;
  MemoryBudget budget(command.database.memory);
  HG_ASSIGN_OR_RETURN(const Database database,
                      OpenDatabase(command.database, budget, Caches::kWarm));
  Cluster& cluster = *database.cluster;
  HG_ASSIGN_OR_RETURN(const auto authenticator, AuthenticatorOf(command, cluster, budget));
  if (!authenticator) cluster.Ready().IgnoreError();  // Fetches the catalog, if there is one yet.
  HG_RETURN_IF_ERROR(CheckUsersAreHonoured(command, cluster));
  Gate gate({*database.coordinator, cluster, budget, Seconds(command.timeout_seconds)},
            authenticator.get(), command.most_requests, Seconds(command.slow_query_seconds),
            command.client_timeout);
  gate.requests().LimitSubscriptions(command.most_subscriptions);
  if (command.anchored) gate.Anchor(command.fan_out);
  const auto collect = [&](Scrape& scrape) {
    CollectProcess(budget, scrape);
    if (!command.database.data.empty()) CollectStore(command.database.data, scrape);
    CollectServer(gate, cluster, scrape);
  };
  // gRPC comes first, so that /health speaks for both.
  HG_ASSIGN_OR_RETURN(const auto grpc, GrpcApi::Start(grpc_address, gate, tls));
  HG_ASSIGN_OR_RETURN(
      const auto http,
      StartHttpApi(http_address, gate,
                   {tls, command.origins, {metrics_token, collect}, ConsoleFiles()}));
  spdlog::info("the memory budget is {} MiB", budget.limit() >> 20);
  LogListener("gRPC", grpc_address, grpc->port());
  LogListener(tls != nullptr ? "HTTPS" : "HTTP", http_address, http->port());
  while (!shutdown.Wait(kHealthInterval)) {
    HG_RETURN_IF_ERROR(CheckUsersAreHonoured(command, cluster));
  }
  gate.requests().Drain(command.drain_time);
  return OkStatus();
}

Status Run(const StorageCommand& command) {
  StartServerLog(command.monitor);
  HG_RETURN_IF_ERROR(CheckAddresses(command.node.etcd));
  if (!command.node.advertise.empty()) HG_RETURN_IF_ERROR(CheckAddresses({command.node.advertise}));
  HG_RETURN_IF_ERROR(CheckReach(command, command.node.listen, "read and change all data"));
  HG_RETURN_IF_ERROR(AssumeNodeIdentity(command.node_tls));
  ShutdownSignal shutdown;
  MemoryBudget budget(command.memory);
  SetScratchFolder(ScratchFolder(command.node.data));
  // First, so that the node is live while it opens a large store.
  HG_ASSIGN_OR_RETURN(const auto http, StartHttpOf(command, budget));
  HG_ASSIGN_OR_RETURN(const auto server, StorageServer::Start(command.node, budget));
  while (!shutdown.Wait(kHealthInterval)) HG_RETURN_IF_ERROR(server->Health());
  return OkStatus();
}

}  // namespace hopgraph
