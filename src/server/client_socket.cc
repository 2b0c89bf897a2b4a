#include "server/client_socket.h"

#include <poll.h>
#include <sys/socket.h>

#include <limits>

namespace hopgraph {

void ClientSocket::Renew(Patience::Clock::duration patience) {
  patience_.Renew(patience);
  interrupted_ = false;
}

// A wait that times out still gets its try: the kernel reports room only once there is a lot.
bool ClientSocket::Await(int16_t event) {
  const int64_t left =
      std::min<int64_t>(std::chrono::ceil<std::chrono::milliseconds>(patience_.left()).count(),
                        std::numeric_limits<int>::max());
  awaited_ = event;
  if (left > 0 && !interrupted_) {
    pollfd wanted{socket_, event};
    patience_.Spend([&] { return poll(&wanted, 1, static_cast<int>(left)); });
  }
  awaited_ = 0;
  return left > 0 && !interrupted_;
}

void ClientSocket::Interrupt() {
  interrupted_ = true;
  if (const int16_t event = awaited_; event != 0) {
    shutdown(socket_, event == POLLIN ? SHUT_RD : SHUT_RDWR);
  }
}

}  // namespace hopgraph
