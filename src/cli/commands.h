// The subcommands, and their options as the user typed them. docs/cli.md describes them.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "access/access_commands.h"
#include "ask/ask.h"
#include "base/status.h"
#include "cli/security.h"
#include "cluster/roles.h"
#include "coordinator/algorithm_request.h"
#include "formats/table_options.h"
#include "monitor/logging.h"
#include "server/cluster_commands.h"
#include "server/limits.h"
#include "server/running_requests.h"

namespace hopgraph {

// Where the data is: exactly one of `data`, `server` and `etcd` is set.
struct DatabaseOptions {
  std::string data;
  std::string server;
  std::vector<std::string> etcd;
  size_t memory = 0;
  std::vector<std::string> allowed_hosts;
  std::optional<uint64_t> history_bytes;  // For `data`.
  std::string plugins;
  ClientOptions client;  // For `server`.
  TlsFiles node_tls;     // For `etcd`.
};

struct MonitorOptions {
  LogOptions log;
  std::string metrics_token_file;
};

struct ServeCommand {
  DatabaseOptions database;
  std::string http = "127.0.0.1:8080";
  std::string grpc = "127.0.0.1:9080";
  double timeout_seconds = 300;
  size_t most_requests = limits::kRunningRequests;
  std::chrono::milliseconds client_timeout = limits::kSilence;
  std::chrono::milliseconds drain_time = std::chrono::seconds(5);
  std::string access_key_file;
  std::string root_password_file;
  uint32_t token_seconds = 6 * 3600;
  TlsFiles tls;
  std::vector<std::string> origins;
  bool insecure = false;
  MonitorOptions monitor;
  double slow_query_seconds = 1;
  size_t most_subscriptions = RunningRequests::kDefaultSubscriptions;
  bool anchored = false;
  uint64_t fan_out = kDefaultFanOut;
};

struct StorageCommand {
  StorageServerOptions node;
  size_t memory = 0;
  TlsFiles node_tls;
  bool insecure = false;
  std::optional<std::string> http;
  MonitorOptions monitor;
};

struct ClusterCommand {
  std::string server;
  ClientOptions client;
  ClusterRequest request;
};

struct AccessCommand {
  DatabaseOptions database;
  AccessRequest request;
  std::string new_password_file;
};

struct RequestsCommand {
  std::string server;
  ClientOptions client;
  uint64_t kill = 0;
};

struct RecoverCommand {
  std::vector<std::string> etcd;
  std::vector<std::string> data;
  std::vector<ServerId> without;
  TlsFiles node_tls;
};

struct LoadCommand {
  DatabaseOptions database;
  std::vector<std::string> files;
  std::string format;
  std::optional<std::string> graph;
  std::string base;
  std::string schema;
  bool new_uids = false;
  bool skip_bad_lines = false;
  TableOptions table;
  bool follow = false;
  std::string feed;
};

struct QueryCommand {
  DatabaseOptions database;
  std::string text;
  std::string file;
  std::string format = "table";
  std::string base;
  // By name, without the "$": strings, and terms as SPARQL writes them.
  std::map<std::string, std::string> parameters;
  std::map<std::string, std::string> terms;
  bool explain = false;
  bool profile = false;
  double timeout_seconds = 0;
};

struct AskCommand {
  DatabaseOptions database;
  ask::Question question;
  std::string format = "text";
  double timeout_seconds = 0;
};

struct ShellCommand {
  DatabaseOptions database;
  std::string file;
  std::string format = "table";
  double timeout_seconds = 0;
};

struct RunCommand {
  DatabaseOptions database;
  AlgorithmRequest request;
  std::string format = "table";
  bool progress = false;
  double timeout_seconds = 0;
};

struct ExportCommand {
  DatabaseOptions database;
  std::string file = "-";
  std::string format;
  std::optional<std::string> graph;
  bool default_graph = false;
  std::string schema;
};

struct BackupCommand {
  DatabaseOptions database;
  std::string folder;
  bool full = false;
};

struct RestoreCommand {
  DatabaseOptions database;
  std::string folder;
  std::optional<uint64_t> commit;
  bool check = false;
  bool list = false;
};

struct ChangesCommand {
  std::string server;
  ClientOptions client;
  std::optional<uint64_t> from;
  std::vector<std::string> predicates;
};

// These two return after SIGTERM or SIGINT. No other thread may have started before them.
Status Run(const ServeCommand& command);
Status Run(const StorageCommand& command);

Status Run(const LoadCommand& command);
Status Run(const QueryCommand& command);
Status Run(const AskCommand& command);
Status Run(const RunCommand& command);
Status Run(const ExportCommand& command);
Status Run(const BackupCommand& command);
Status Run(const RestoreCommand& command);
Status Run(const ChangesCommand& command);
Status Run(const ClusterCommand& command);
Status Run(const RecoverCommand& command);
Status Run(const AccessCommand& command);
Status Run(const RequestsCommand& command);

}  // namespace hopgraph
