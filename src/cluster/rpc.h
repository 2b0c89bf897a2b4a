// What the users of proto/internode.proto share. For this folder's .cc files only.
#pragma once

#include <absl/container/node_hash_map.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/request_context.h"
#include "catalog/catalog.h"
#include "channel/link.h"
#include "proto/internode.pb.h"

namespace hopgraph {

class Line;

// Thread-safe.
class NodeConnection {
 public:
  explicit NodeConnection(const std::string& address);
  ~NodeConnection();

  std::shared_ptr<grpc::Channel> channel() const { return link_.channel(); }
  bool connected() const { return link_.connected(); }
  // Fails with Unavailable if it cannot connect within `patience`.
  Status Await(const RequestContext& context, std::chrono::milliseconds patience);

  // A node that was slow or silent is asked last for a while.
  void Shun();
  bool shunned() const { return RequestContext::Clock::now() < shunned_until_.load(); }

  // An idle line if there is one and `beside` is null, and otherwise a new one, as in Line.
  std::unique_ptr<Line> TakeLine(const Line* beside);
  // Keeps a line for a later call, if it can take one and few are idle.
  void ReturnLine(std::unique_ptr<Line> line);

 private:
  // Idle lines break with the connection, so whatever may connect again first calls this if it is
  // not connected.
  void DropIdleLines();

  const Link link_;
  std::atomic<RequestContext::Clock::time_point> shunned_until_{};
  std::mutex mutex_;
  std::vector<std::unique_ptr<Line>> idle_lines_;
};

// The node that a call goes to.
struct Callee {
  // Names the node in an error that is its own.
  Status Blame(const Status& status) const;

  ServerId id = 0;     // 0 for the sequencer, which is known by its address alone.
  uint64_t token = 0;  // Likewise.
  std::string address;
  NodeConnection* connection = nullptr;
};

// Long enough to reconnect to a node that has just come back.
inline constexpr std::chrono::seconds kConnectPatience{2};

void SetPiece(TabletId tablet, SubjectRange subjects, internode::Piece& piece);

// One connection for each address. Thread-safe.
class Connections {
 public:
  NodeConnection& To(const std::string& address);
  Callee To(const Catalog& catalog, ServerId server);
  // In an order that spreads the calls over them, with the shunned ones last.
  std::vector<Callee> To(const Catalog& catalog, const ServerList& servers);

 private:
  std::mutex mutex_;
  absl::node_hash_map<std::string, NodeConnection> connections_;
  std::atomic<size_t> turn_ = 0;
};

// Gives `request` its callee and its deadline.
void AddressTo(const Callee& callee, RequestContext::Clock::time_point deadline,
               internode::Request& request);
void SetOutcome(const Status& status, internode::Outcome& outcome);
// Also counts the calls that the callee made.
Status ReadOutcome(RequestContext& context, const internode::Outcome& outcome);
// The result of a call that ended without an outcome: Unavailable, unless the request has ended.
Status BrokenCall(const RequestContext& context, std::string_view cause);

}  // namespace hopgraph
