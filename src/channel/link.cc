#include "channel/link.h"

#include <grpcpp/channel.h>

#include <utility>

#include "channel/dial.h"

namespace hopgraph {

Link::Link(std::string address) : address_(std::move(address)), channel_(Dial(address_)) {}

bool Link::connected() const {
  const std::lock_guard lock(mutex_);
  return channel_->GetState(false) == GRPC_CHANNEL_READY;
}

std::shared_ptr<grpc::Channel> Link::channel() const {
  const std::lock_guard lock(mutex_);
  if (channel_->GetState(false) != GRPC_CHANNEL_TRANSIENT_FAILURE) return channel_;
  if (const auto now = std::chrono::steady_clock::now();
      now >= dialled_ + std::chrono::seconds(1)) {
    channel_ = Dial(address_);
    dialled_ = now;
  }
  return channel_;
}

}  // namespace hopgraph
