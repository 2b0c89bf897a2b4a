// How the processes of a cluster connect to etcd and to each other.
#pragma once

#include <chrono>
#include <memory>
#include <string>

namespace grpc {
class Channel;
}

namespace hopgraph {

// A channel that reconnects quickly, notices a silent peer, takes messages of any size and never
// repeats a call by itself.
std::shared_ptr<grpc::Channel> Dial(const std::string& address);

// Returns whether the channel is connected, waiting up to `patience` for that.
bool AwaitConnection(grpc::Channel& channel, std::chrono::milliseconds patience);

}  // namespace hopgraph
