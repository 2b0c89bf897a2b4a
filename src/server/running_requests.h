#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/request_context.h"

namespace hopgraph {

// The requests that one server is working on: it bounds their number, lists and kills them, and
// waits for them at shutdown. Thread-safe.
class RunningRequests {
 public:
  // One request, which is listed from a successful Admit until it is destroyed.
  class Entry {
   public:
    explicit Entry(RunningRequests& requests) : requests_(requests) {}
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    // Fails with Unavailable if the server is full or is stopping. An `urgent` request takes
    // no room. `user` must outlive the entry, as must `context` below.
    Status Admit(Namespace space, std::string_view user, bool urgent);
    void Attach(RequestContext& context);
    // After both, moves the request to the room for subscriptions, which a drain cancels at once.
    // Fails as Admit does.
    Status Subscribe();
    // Keeps the start of `text`, which is listed up to where a password could be.
    void Describe(std::string_view text);

   private:
    friend class RunningRequests;

    RunningRequests& requests_;
    uint64_t id_ = 0;
    Namespace space_ = kDefaultNamespace;
    std::string_view user_;
    RequestContext::Clock::time_point start_;
    RequestContext* context_ = nullptr;
    bool urgent_ = false;
    bool subscribed_ = false;
    bool killed_ = false;
    std::string text_;
  };

  struct Occupancy {
    size_t running = 0;  // Without the urgent ones.
    size_t most = 0;
    bool draining = false;
    size_t subscriptions = 0;
  };

  static constexpr size_t kDefaultSubscriptions = 256;

  explicit RunningRequests(size_t most) : most_(most) {}

  // Before any request.
  void LimitSubscriptions(size_t most) { most_subscriptions_ = most; }
  // Fails with Unavailable once the server is stopping.
  Status CheckNotDraining();

  Occupancy occupancy() {
    const std::lock_guard lock(mutex_);
    return {counted_, most_, draining_, subscriptions_};
  }

  // These two concern the requests of `space`, or of all namespaces, apart from `asking`.
  // A line for each, oldest first: its id, seconds, namespace, user and text, parted by tabs.
  std::string List(std::optional<Namespace> space, const RequestContext& asking);
  Status Kill(std::optional<Namespace> space, uint64_t id);

  // Refuses all later requests, and waits for at most `patience` until the others have ended.
  void Drain(std::chrono::milliseconds patience);

 private:
  const size_t most_;
  size_t most_subscriptions_ = kDefaultSubscriptions;
  std::mutex mutex_;  // Guards the rest, and the entries.
  std::condition_variable emptied_;
  std::map<uint64_t, Entry*> entries_;
  size_t counted_ = 0;  // Those that are not urgent.
  size_t subscriptions_ = 0;
  uint64_t last_id_ = 0;
  bool draining_ = false;
};

}  // namespace hopgraph
