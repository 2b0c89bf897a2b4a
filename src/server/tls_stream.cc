#include "server/tls_stream.h"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace hopgraph {
namespace {

constexpr size_t kRecordBytes = SSL3_RT_MAX_PLAIN_LENGTH;

}  // namespace

// The socket does not block, so that a record which trickles in still meets a deadline.
TlsStream::TlsStream(const TlsContext& context, ClientSocket& socket)
    : socket_(socket), ssl_(SSL_new(context.get())) {
  sound_ = ssl_ != nullptr && SSL_set_fd(ssl_, socket.get()) == 1 &&
           fcntl(socket.get(), F_SETFL, O_NONBLOCK) == 0;
}

TlsStream::~TlsStream() { SSL_free(ssl_); }

int TlsStream::Complete(absl::FunctionRef<int()> call) {
  while (sound_) {
    ERR_clear_error();
    const int result = call();
    if (result > 0) return result;
    const int error = SSL_get_error(ssl_, result);
    if (error == SSL_ERROR_ZERO_RETURN) return 0;
    if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) break;
    if (!socket_.Await(error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT)) {
      sound_ = error == SSL_ERROR_WANT_READ;  // Nothing can follow half a record.
      errno = EAGAIN;
      return -1;
    }
  }
  sound_ = false;
  errno = ECONNRESET;
  return -1;
}

bool TlsStream::Handshake() {
  return sound_ = Complete([this] { return SSL_accept(ssl_); }) > 0;
}

ssize_t TlsStream::Receive(std::span<char> buffer) {
  return Complete([&] { return SSL_read(ssl_, buffer.data(), static_cast<int>(buffer.size())); });
}

// Small pieces share a record, and so a packet.
bool TlsStream::Send(std::initializer_list<std::string_view> pieces) {
  gathered_.clear();
  for (std::string_view piece : pieces) {
    while (gathered_.size() + piece.size() >= kRecordBytes) {
      const size_t room = kRecordBytes - gathered_.size();
      if (!SendWhole(gathered_.append(piece.substr(0, room)))) return false;
      gathered_.clear();
      piece.remove_prefix(room);
    }
    gathered_.append(piece);
  }
  return SendWhole(gathered_);
}

bool TlsStream::SendWhole(std::string_view bytes) {
  while (!bytes.empty()) {
    const int sent =
        Complete([&] { return SSL_write(ssl_, bytes.data(), static_cast<int>(bytes.size())); });
    if (sent <= 0) return false;
    socket_.Earn(sent);
    bytes.remove_prefix(sent);
  }
  return true;
}

void TlsStream::Close() {
  if (std::exchange(sound_, false)) SSL_shutdown(ssl_);
}

}  // namespace hopgraph
