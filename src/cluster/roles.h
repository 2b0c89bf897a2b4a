// The three ways to start the storage side. `budget` must outlive each.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "base/status.h"
#include "cluster/cluster.h"
#include "txn/horizon_clock.h"

namespace hopgraph {

// Whether a process reads ahead into its caches, which pays only if it goes on serving.
enum class Caches : uint8_t { kOnDemand, kWarm };

// Every role in this process, on a local log, with direct calls. Ready when it returns. The folder
// holds "store", a kv::Database, and "log".
StatusOr<std::unique_ptr<Cluster>> OpenLocalCluster(const std::filesystem::path& data,
                                                    MemoryBudget& budget,
                                                    Caches caches = Caches::kOnDemand,
                                                    std::optional<uint64_t> history_bytes = {});

// A coordinator's connection to the cluster that uses these etcd members. Returns at once and
// connects when it is first used.
StatusOr<std::unique_ptr<Cluster>> ConnectToCluster(const std::vector<std::string>& etcd,
                                                    MemoryBudget& budget,
                                                    Caches caches = Caches::kOnDemand);

// These count while the node is the sequencer. docs/cli.md describes them.
struct PlacementOptions {
  std::chrono::milliseconds drop_after = std::chrono::minutes(5);
  uint64_t split_size = 100'000'000;
  std::chrono::milliseconds balance_every = std::chrono::minutes(1);  // 0 for never.
};

struct StorageServerOptions {
  std::filesystem::path data;
  std::vector<std::string> etcd;
  std::string listen;     // HOST:PORT.
  std::string advertise;  // What the other processes dial. If it is empty, they dial `listen`.
  // The most log that etcd has to retain: a quarter of its default quota.
  uint64_t log_capacity = 512 << 20;
  std::optional<uint64_t> history_bytes;  // As ChangeHistory::set_capacity.
  uint32_t replicas = 1;
  std::string zone;
  PlacementOptions placement;
  std::chrono::milliseconds keep_snapshots = kSnapshotLifetime;  // While it is the sequencer.
  std::filesystem::path plugins;  // A folder of graph algorithms, or empty.
};

// A storage node of a cluster. Serves from Start until it is destroyed. Once the cluster has
// dropped it, it empties its folder and joins again as a new node.
class StorageServer {
 public:
  // Returns once it listens, and joins in the background, whenever etcd answers.
  static StatusOr<std::unique_ptr<StorageServer>> Start(const StorageServerOptions& options,
                                                        MemoryBudget& budget);
  virtual ~StorageServer() = default;

  // OK until a fault that needs an operator, such as a rewound etcd, has stopped the node.
  virtual Status Health() const = 0;
};

// Adds a stopped node's folder to the recovery of an emptied or rewound etcd. Returns the nodes
// whose folders are still needed, apart from those in `lost`.
StatusOr<std::set<ServerId>> RecoverFromFolder(const std::filesystem::path& data,
                                               const std::vector<std::string>& etcd,
                                               const std::set<ServerId>& lost,
                                               MemoryBudget& budget);

}  // namespace hopgraph
