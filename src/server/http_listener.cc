#include "server/http_listener.h"

#include <absl/container/flat_hash_map.h>
#include <spdlog/spdlog.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "cluster/thread_set.h"
#include "server/http_connection.h"
#include "server/sockets.h"

namespace hopgraph {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kSpareThreads = 8;
// A client that has only closed its sending side looks like one that left. This long after its last
// byte lets it have the answer to a quick request.
constexpr std::chrono::milliseconds kHangUpGrace{100};
// How long abandoned requests get to tell their clients so at shutdown.
constexpr std::chrono::seconds kHttpShutdownGrace{2};
constexpr uint64_t kStopEvent = 0;

// Settles the race between a connection's being kept for a request and closed to make room.
class Activity {
 public:
  // These two are false if the connection has been given up.
  bool Keep() { return Set(kNotIdle); }
  bool Touch() { return Set(Clock::now()); }

  // Later than any real time while it is kept.
  Clock::time_point idle_since() const { return idle_since_; }
  bool GiveUpIfIdle() {
    Clock::time_point since = idle_since_;
    return since < kGivenUp && idle_since_.compare_exchange_strong(since, kGivenUp);
  }

 private:
  static constexpr Clock::time_point kNotIdle = Clock::time_point::max();
  static constexpr Clock::time_point kGivenUp = kNotIdle - Clock::duration(1);

  bool Set(Clock::time_point since) {
    Clock::time_point before = idle_since_;
    return before != kGivenUp && idle_since_.compare_exchange_strong(before, since);
  }

  std::atomic<Clock::time_point> idle_since_ = Clock::now();
};

// Idle threads wait in accept(), and each serves the connection that it gets.
class Listener final : public HttpListener {
 public:
  Listener(Descriptor socket, TlsContext tls, HttpHandler handler,
           std::chrono::milliseconds client_timeout)
      : socket_(std::move(socket)),
        tls_(std::move(tls)),
        handler_(std::move(handler)),
        client_timeout_(client_timeout) {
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

  uint16_t port() const override { return OwnPort(socket_.get()); }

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
    if (const Status started = running_.Start([this] { AcceptAndServe(); }); started.ok()) {
      ++threads_;
    } else {
      spdlog::warn("new HTTP connections wait: {}", Message(started));
    }
  }

  void AcceptAndServe() {
    std::unique_lock lock(mutex_);
    while (!stopping_ && threads_ - peers_.size() <= kSpareThreads) {
      lock.unlock();
      const Descriptor socket = AcceptFrom(socket_);
      lock.lock();
      if (socket.valid() && !stopping_) Serve(socket.get(), lock);
    }
    --threads_;
    thread_ended_.notify_all();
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
    const auto handle = [&](HttpExchange& exchange) {
      if (!activity.Touch()) return;
      handler_(exchange);
      activity.Touch();
    };
    ServeHttpConnection(socket, tls_, abandoned, handle,
                        {client_timeout_, [&] { return activity.Keep(); }});
    lock.lock();
    peers_.erase(id);
  }

  // So that strangers, and connections which only wait, cannot keep others out. Requires mutex_.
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
    std::multimap<Clock::time_point, uint64_t> due;
    std::array<epoll_event, 64> events{};
    for (int wait = -1;;) {
      const int count = epoll_wait(epoll_.get(), events.data(), events.size(), wait);
      const Clock::time_point now = Clock::now();
      for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
        const uint64_t id = event.data.u64;
        if (id == kStopEvent) return;
        const std::lock_guard lock(mutex_);
        if (const auto peer = peers_.find(id); peer != peers_.end()) {
          due.emplace(now - SilenceOf(peer->second.socket) + kHangUpGrace, id);
        }
      }
      for (; !due.empty() && due.begin()->first <= now; due.erase(due.begin())) {
        Abandon(due.begin()->second);
      }
      wait =
          due.empty()
              ? -1
              : static_cast<int>(
                    std::chrono::ceil<std::chrono::milliseconds>(due.begin()->first - now).count());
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
  const std::chrono::milliseconds client_timeout_;
  const Descriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
  const Descriptor stop_event_{eventfd(0, EFD_CLOEXEC)};
  std::thread watcher_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable thread_ended_;
  absl::flat_hash_map<uint64_t, Peer> peers_;
  uint64_t last_id_ = kStopEvent;
  size_t threads_ = 0;
  bool stopping_ = false;
  ThreadSet running_;
};

}  // namespace

StatusOr<std::unique_ptr<HttpListener>> HttpListener::Start(
    const Address& address, TlsContext tls, HttpHandler handler,
    std::chrono::milliseconds client_timeout) {
  StatusOr<Descriptor> socket = ListenOn(address);
  if (!socket.ok()) {
    return WithContext(socket.status(), "cannot listen for HTTP on " + address.ToString());
  }
  return std::make_unique<Listener>(*std::move(socket), std::move(tls), std::move(handler),
                                    client_timeout);
}

}  // namespace hopgraph
