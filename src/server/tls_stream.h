#pragma once

#include <absl/functional/function_ref.h>
#include <sys/types.h>

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "server/client_socket.h"
#include "server/tls_context.h"

struct ssl_st;

namespace hopgraph {

// The server's end of TLS on `socket`, which must outlive it. Calls block, and fail with EAGAIN if
// the client takes too long. The process must ignore SIGPIPE.
class TlsStream {
 public:
  TlsStream(const TlsContext& context, ClientSocket& socket);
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
  int Complete(absl::FunctionRef<int()> call);
  bool SendWhole(std::string_view bytes);

  ClientSocket& socket_;
  ssl_st* const ssl_;
  bool sound_ = true;
  std::string gathered_;
};

}  // namespace hopgraph
