#pragma once

#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "base/status.h"
#include "server/tls_stream.h"

namespace hopgraph {

// Blocking, buffered use of a client's socket, which it does not own.
class HttpSocket {
 public:
  // `timeout` is the most patience that it has with the client.
  HttpSocket(int socket, std::chrono::milliseconds timeout);
  HttpSocket(const HttpSocket&) = delete;
  HttpSocket& operator=(const HttpSocket&) = delete;
  ~HttpSocket();

  // Comes before any other use. False if the handshake fails.
  bool StartTls(const TlsContext& context);

  // Adds to pending() between requests. False if the client has closed or stays silent.
  bool AwaitBytes();
  // Each gives the client its whole time for that part of a request.
  void BeginHead();
  void EndHead() { socket_.Renew(timeout_); }
  // As HttpExchange::Interrupt.
  void Interrupt() { socket_.Interrupt(); }

  // What has been received and not consumed.
  std::string_view pending() const { return {buffer_.data() + begin_, buffer_.size() - begin_}; }
  void Consume(size_t size) { begin_ += size; }
  // Adds to pending(). Fails if the client has closed or is too slow.
  Status Receive();

  // Sends up to three pieces, in one system call if the kernel has room.
  Status Send(std::initializer_list<std::string_view> pieces);

  // While set, closing the socket resets the connection, even if the process is killed.
  void ResetOnClose(bool reset);
  // Stops sending and, for a few seconds, discards what the client still sends. Closing with bytes
  // unread would reset the connection and could destroy the reply on its way.
  void Drain();

 private:
  // As recv(2).
  ssize_t Append(int flags);

  ClientSocket socket_;
  const std::chrono::milliseconds timeout_;
  Buffer<char> buffer_;
  size_t begin_ = 0;
  std::optional<TlsStream> tls_;
  bool resets_ = false;
};

}  // namespace hopgraph
