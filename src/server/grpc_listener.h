#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "base/descriptor.h"

namespace hopgraph {

// Accepts connections for gRPC, which would itself take any number. At the limit, a new one
// replaces the one that has been silent longest among those without a running call.
class GrpcListener {
 public:
  // Takes over a socket that does not block.
  using Serve = std::function<void(int socket)>;
  // The ports from which the running calls came.
  using BusyPorts = std::function<absl::flat_hash_set<uint16_t>()>;

  GrpcListener(Descriptor socket, Serve serve, BusyPorts busy_ports);
  // Leaves the connections open.
  ~GrpcListener();

  uint16_t port() const;

 private:
  void Run(const std::stop_token& stop);
  void Accept();
  bool CloseLongestSilent();

  const Descriptor socket_;
  const Serve serve_;
  const BusyPorts busy_ports_;
  // Duplicates, since gRPC closes its own descriptors without a word.
  std::vector<Descriptor> connections_;
  std::jthread thread_;
};

}  // namespace hopgraph
