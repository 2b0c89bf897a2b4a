#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "base/buffer.h"
#include "base/status.h"

namespace hopgraph {

// Blocking, buffered use of a client's socket, which it does not own.
class HttpSocket {
 public:
  explicit HttpSocket(int socket);

  // What has been received and not consumed.
  std::string_view pending() const { return {buffer_.data() + begin_, buffer_.size() - begin_}; }
  void Consume(size_t size) { begin_ += size; }
  // Adds to pending(). Fails if the client has closed or stays silent.
  Status Receive();

  // Sends up to three pieces, in one system call if the kernel has room.
  Status Send(std::initializer_list<std::string_view> pieces) const;

  // While set, closing the socket resets the connection, even if the process is killed.
  void ResetOnClose(bool reset) const;
  // Stops sending and, for a few seconds, discards what the client still sends. Closing with bytes
  // unread would reset the connection and could destroy the reply on its way.
  void Drain();

 private:
  const int socket_;
  Buffer<char> buffer_;
  size_t begin_ = 0;
};

}  // namespace hopgraph
