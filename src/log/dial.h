// How the processes of a cluster connect to etcd and to each other.
#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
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

// Unlike the steady clock, this one goes on while the machine is suspended.
std::chrono::nanoseconds BootClock();

// Returns false, at once, if `stop` is requested.
bool Pause(const std::stop_token& stop, std::chrono::milliseconds duration);

}  // namespace hopgraph
