// What the listeners ask of TCP.
#pragma once

#include <chrono>
#include <cstdint>

#include "base/descriptor.h"
#include "base/status.h"
#include "server/address.h"

namespace hopgraph {

// Port 0 picks a free one. The connections that it accepts send without delay.
StatusOr<Descriptor> ListenOn(const Address& address);
// Invalid on failure. One that may last is logged, and waited out for a moment.
Descriptor AcceptFrom(const Descriptor& listener);

uint16_t OwnPort(int socket);
uint16_t PeerPort(int socket);
// The time since the peer's last byte arrived.
std::chrono::milliseconds SilenceOf(int socket);

}  // namespace hopgraph
