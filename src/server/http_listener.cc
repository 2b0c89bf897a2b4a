#include "server/http_listener.h"

#include <absl/container/flat_hash_map.h>
#include <netdb.h>
#include <spdlog/spdlog.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "server/descriptor.h"
#include "server/http_connection.h"
#include "server/limits.h"

namespace hopgraph {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kSpareThreads = 8;
// A client that has only closed its sending side looks like one that left. This long lets it have
// the answer to a quick request.
constexpr std::chrono::milliseconds kHangUpGrace{100};
// How long abandoned requests get to tell their clients so at shutdown.
constexpr std::chrono::seconds kHttpShutdownGrace{2};
constexpr uint64_t kStopEvent = 0;

StatusOr<Descriptor> Listen(const Address& address) {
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
      bind(listener.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    return Unavailable("{}", LastSystemError());
  }
  return listener;
}

// Settles the race between a connection's next request and its being closed to make room.
class Activity {
 public:
  // False if the connection has been given up.
  bool BeginRequest() { return idle_since_.exchange(kNotIdle) != kGivenUp; }
  void EndRequest() { idle_since_ = Clock::now(); }

  // Later than any real time unless it is idle. A request that has not sent its head counts as
  // none.
  Clock::time_point idle_since() const { return idle_since_; }
  bool GiveUpIfIdle() {
    Clock::time_point since = idle_since_;
    return since < kGivenUp && idle_since_.compare_exchange_strong(since, kGivenUp);
  }

 private:
  static constexpr Clock::time_point kNotIdle = Clock::time_point::max();
  static constexpr Clock::time_point kGivenUp = kNotIdle - Clock::duration(1);

  std::atomic<Clock::time_point> idle_since_ = Clock::now();
};

// Idle threads wait in accept(), and each serves the connection that it gets.
class Listener final : public HttpListener {
 public:
  Listener(Descriptor socket, TlsContext tls, HttpHandler handler)
      : socket_(std::move(socket)), tls_(std::move(tls)), handler_(std::move(handler)) {
    HG_CHECK(Watch(stop_event_.get(), EPOLLIN, kStopEvent));
    watcher_ = std::thread([this] { WatchHangUps(); });
    const std::lock_guard lock(mutex_);
    AddThread();
  }

  ~Listener() override {
    eventfd_write(stop_event_.get(), 1);
    watcher_.join();
    std::unique_lock lock(mutex_);
    stopping_ = true;
    shutdown(socket_.get(), SHUT_RDWR);
    for (auto& [id, peer] : peers_) {
      peer.abandoned.request_stop();
      shutdown(peer.socket, SHUT_RD);
    }
    const auto all_ended = [this] { return threads_ == 0; };
    if (thread_ended_.wait_for(lock, kHttpShutdownGrace, all_ended)) return;
    for (const auto& [id, peer] : peers_) shutdown(peer.socket, SHUT_RDWR);
    thread_ended_.wait(lock, all_ended);
  }

  uint16_t port() const override {
    sockaddr_in6 address{};  // Both families keep the port in the same place.
    socklen_t size = sizeof address;
    getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin6_port);
  }

 private:
  struct Peer {
    int socket;
    Activity* activity;
    std::stop_source abandoned;
  };

  bool Watch(int descriptor, uint32_t events, uint64_t id) {
    epoll_event event{.events = events, .data = {.u64 = id}};
    return epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event) == 0;
  }

  // Requires mutex_.
  void AddThread() {
    try {
      std::thread([this] { AcceptAndServe(); }).detach();
      ++threads_;
    } catch (const std::system_error& error) {
      spdlog::warn("new HTTP connections wait, for want of a thread: {}", error.what());
    }
  }

  void AcceptAndServe() {
    std::unique_lock lock(mutex_);
    while (!stopping_ && threads_ - peers_.size() <= kSpareThreads) {
      lock.unlock();
      const Descriptor socket(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!socket.valid() && errno != EINVAL && errno != ECONNABORTED) {
        spdlog::warn("cannot accept an HTTP connection: {}", LastSystemError());
        std::this_thread::sleep_for(std::chrono::seconds(1));
      }
      lock.lock();
      if (socket.valid() && !stopping_) Serve(socket.get(), lock);
    }
    --threads_;
    std::notify_all_at_thread_exit(thread_ended_, std::move(lock));
  }

  // Releases `lock` meanwhile.
  void Serve(int socket, std::unique_lock<std::mutex>& lock) {
    const uint64_t id = ++last_id_;
    const bool has_room = peers_.size() < limits::kConnections || CloseLongestIdle();
    if (!has_room || !Watch(socket, EPOLLRDHUP | EPOLLONESHOT, id)) {
      // A handshake would take what there is too little of.
      if (!tls_) RefuseHttpConnection(socket, Unavailable("the server has too many connections"));
      return;
    }
    Activity activity;
    const std::stop_token abandoned =
        peers_.emplace(id, Peer{socket, &activity}).first->second.abandoned.get_token();
    if (peers_.size() == threads_) AddThread();
    lock.unlock();
    ServeHttpConnection(socket, tls_, abandoned, [&](HttpExchange& exchange) {
      if (!activity.BeginRequest()) return;
      handler_(exchange);
      activity.EndRequest();
    });
    lock.lock();
    peers_.erase(id);
  }

  // So that connections which only wait cannot keep others out. Requires mutex_.
  bool CloseLongestIdle() {
    const Peer& peer = std::ranges::min_element(peers_, {}, [](const auto& entry) {
                         return entry.second.activity->idle_since();
                       })->second;
    if (!peer.activity->GiveUpIfIdle()) return false;
    shutdown(peer.socket, SHUT_RDWR);
    return true;
  }

  // Sleeps until a client hangs up, so requests pay nothing for being watched.
  void WatchHangUps() {
    std::deque<std::pair<Clock::time_point, uint64_t>> due;
    std::array<epoll_event, 64> events{};
    while (true) {
      const int wait = due.empty() ? -1 : static_cast<int>(kHangUpGrace.count() / 2);
      const int count = epoll_wait(epoll_.get(), events.data(), events.size(), wait);
      const Clock::time_point now = Clock::now();
      for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
        const uint64_t id = event.data.u64;
        if (id == kStopEvent) return;
        due.emplace_back(now + kHangUpGrace, id);
      }
      for (; !due.empty() && due.front().first <= now; due.pop_front()) Abandon(due.front().second);
    }
  }

  void Abandon(uint64_t id) {
    std::unique_lock lock(mutex_);
    const auto peer = peers_.find(id);
    if (peer == peers_.end()) return;
    std::stop_source abandoned = peer->second.abandoned;
    lock.unlock();
    abandoned.request_stop();
  }

  const Descriptor socket_;
  const TlsContext tls_;
  const HttpHandler handler_;
  const Descriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
  const Descriptor stop_event_{eventfd(0, EFD_CLOEXEC)};
  std::thread watcher_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable thread_ended_;
  absl::flat_hash_map<uint64_t, Peer> peers_;
  uint64_t last_id_ = kStopEvent;
  size_t threads_ = 0;
  bool stopping_ = false;
};

}  // namespace

StatusOr<std::unique_ptr<HttpListener>> HttpListener::Start(const Address& address, TlsContext tls,
                                                            HttpHandler handler) {
  StatusOr<Descriptor> socket = Listen(address);
  if (!socket.ok()) {
    return WithContext(socket.status(), "cannot listen for HTTP on " + address.ToString());
  }
  return std::make_unique<Listener>(*std::move(socket), std::move(tls), std::move(handler));
}

}  // namespace hopgraph
