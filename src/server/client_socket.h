#pragma once

#include <atomic>
#include <cstdint>

#include "server/patience.h"

namespace hopgraph {

// The waits on a client's socket, which it does not own.
class ClientSocket {
 public:
  ClientSocket(int socket, Patience::Clock::duration patience)
      : socket_(socket), patience_(patience) {}

  int get() const { return socket_; }
  // Starts anew, also after an Interrupt.
  void Renew(Patience::Clock::duration patience);
  void Earn(size_t bytes) { patience_.Earn(bytes); }
  // Waits for POLLIN or POLLOUT. False if the caller should give up rather than try again.
  bool Await(int16_t event);

  // Ends the present wait and refuses later ones. From any thread.
  void Interrupt();
  bool interrupted() const { return interrupted_; }

 private:
  const int socket_;
  Patience patience_;
  std::atomic<int16_t> awaited_ = 0;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace hopgraph
