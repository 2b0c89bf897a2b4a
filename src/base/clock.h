#pragma once

#include <chrono>
#include <stop_token>

namespace hopgraph {

// Unlike the steady clock, this one goes on while the machine is suspended.
std::chrono::nanoseconds BootClock();

// Returns false, at once, if `stop` is requested.
bool Pause(const std::stop_token& stop, std::chrono::milliseconds duration);

}  // namespace hopgraph
