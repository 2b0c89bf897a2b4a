#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>

namespace grpc {
class Channel;
}

namespace hopgraph {

// The channel to a peer whose name may resolve late, or to another address than before.
// Thread-safe.
//
// gRPC waits longer and longer, up to two minutes, before it looks up an unknown name again, and
// has no setting for that. So a channel that has failed is replaced, at most once a second.
class Link {
 public:
  explicit Link(std::string address);

  const std::string& address() const { return address_; }
  bool connected() const;
  // For the call at hand, not to keep.
  std::shared_ptr<grpc::Channel> channel() const;

 private:
  const std::string address_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<grpc::Channel> channel_;
  mutable std::chrono::steady_clock::time_point dialled_ = std::chrono::steady_clock::now();
};

}  // namespace hopgraph
