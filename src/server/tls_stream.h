#pragma once

#include <absl/functional/function_ref.h>
#include <sys/types.h>

#include <chrono>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "server/tls_context.h"

struct ssl_st;

namespace hopgraph {

// The server's end of TLS on a socket that it does not own. Calls block as a socket's do, and
// likewise fail with EAGAIN if the client takes too long. The process must ignore SIGPIPE.
class TlsStream {
 public:
  TlsStream(const TlsContext& context, int socket);
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;
  ~TlsStream();

  bool Handshake();
  // As recv(2).
  ssize_t Receive(std::span<char> buffer);
  bool Send(std::initializer_list<std::string_view> pieces);
  // Tells the client that nothing was cut off, without waiting.
  void Close();

 private:
  // Repeats an OpenSSL call while it waits for the socket, and returns its last result.
  int Complete(std::chrono::seconds time, absl::FunctionRef<int()> call);
  bool SendWhole(std::string_view bytes);

  const int socket_;
  ssl_st* const ssl_;
  bool sound_ = true;
  std::string gathered_;
};

}  // namespace hopgraph
