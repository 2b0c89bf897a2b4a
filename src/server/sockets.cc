#include "server/sockets.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <memory>
#include <thread>

namespace hopgraph {
namespace {

uint16_t PortBy(decltype(getsockname) name_of, int socket) {
  sockaddr_in6 address{};  // Both families keep the port in the same place.
  socklen_t size = sizeof address;
  name_of(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

}  // namespace

StatusOr<Descriptor> ListenOn(const Address& address) {
  const std::string& host = address.host;
  const std::string name = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string port = std::to_string(address.port.value_or(0));
  if (const int error = getaddrinfo(name.c_str(), port.c_str(), &hints, &found); error != 0) {
    return InvalidArgument("{}", gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  Descriptor listener(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (!listener.valid() ||
      setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
      bind(listener.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    return Unavailable("{}", LastSystemError());
  }
  return listener;
}

Descriptor AcceptFrom(const Descriptor& listener) {
  Descriptor socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!socket.valid() && errno != EINVAL && errno != ECONNABORTED) {
    const std::string cause = LastSystemError();
    spdlog::warn("cannot accept a connection on port {}: {}", OwnPort(listener.get()), cause);
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  return socket;
}

uint16_t OwnPort(int socket) { return PortBy(getsockname, socket); }
uint16_t PeerPort(int socket) { return PortBy(getpeername, socket); }

std::chrono::milliseconds SilenceOf(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return std::chrono::milliseconds(info.tcpi_last_data_recv);
}

}  // namespace hopgraph
