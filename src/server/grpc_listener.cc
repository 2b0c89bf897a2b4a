#include "server/grpc_listener.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "server/limits.h"
#include "server/sockets.h"

namespace hopgraph {

GrpcListener::GrpcListener(Descriptor socket, Serve serve, BusyPorts busy_ports)
    : socket_(std::move(socket)),
      serve_(std::move(serve)),
      busy_ports_(std::move(busy_ports)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

GrpcListener::~GrpcListener() {
  thread_.request_stop();
  shutdown(socket_.get(), SHUT_RDWR);
}

uint16_t GrpcListener::port() const { return OwnPort(socket_.get()); }

// gRPC shuts a socket down before it closes it, so a connection that either side ends hangs up.
void GrpcListener::Run(const std::stop_token& stop) {
  std::vector<pollfd> watched;
  while (!stop.stop_requested()) {
    watched.clear();
    for (const Descriptor& each : connections_) watched.push_back({each.get(), POLLRDHUP});
    watched.push_back({socket_.get(), POLLIN});
    poll(watched.data(), watched.size(), -1);
    for (size_t i = connections_.size(); i-- > 0;) {
      if (watched[i].revents == 0) continue;
      std::swap(connections_[i], connections_.back());
      connections_.pop_back();
    }
    if (watched.back().revents != 0) Accept();
  }
}

void GrpcListener::Accept() {
  Descriptor socket = AcceptFrom(socket_);
  if (!socket.valid() || fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0) return;
  if (connections_.size() >= limits::kConnections && !CloseLongestSilent()) return;
  const int duplicate = fcntl(socket.get(), F_DUPFD_CLOEXEC, 0);
  if (duplicate < 0) return;
  connections_.push_back(std::move(socket));
  serve_(duplicate);
}

bool GrpcListener::CloseLongestSilent() {
  const absl::flat_hash_set<uint16_t> busy = busy_ports_();
  auto chosen = connections_.end();
  std::chrono::milliseconds longest{-1};
  for (auto each = connections_.begin(); each != connections_.end(); ++each) {
    const std::chrono::milliseconds silence = SilenceOf(each->get());
    if (silence <= longest || busy.contains(PeerPort(each->get()))) continue;
    chosen = each;
    longest = silence;
  }
  if (chosen == connections_.end()) return false;
  shutdown(chosen->get(), SHUT_RDWR);
  connections_.erase(chosen);
  return true;
}

}  // namespace hopgraph
