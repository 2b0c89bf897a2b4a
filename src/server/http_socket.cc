#include "server/http_socket.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <cstring>

#include "server/descriptor.h"
#include "server/http.h"
#include "server/limits.h"

namespace hopgraph {
namespace {

constexpr size_t kReceiveBytes = size_t{64} << 10;
constexpr std::chrono::seconds kDrainTime{5};

template <class Value>
void SetOption(int socket, int level, int name, const Value& value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

Status ClientStoppedReading() {
  return Cancelled("the client stopped reading: {}", LastSystemError());
}

}  // namespace

HttpSocket::HttpSocket(int socket) : socket_(socket) {
  SetOption(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(socket_, SOL_SOCKET, SO_RCVTIMEO, timeval{.tv_sec = limits::kSilence.count()});
  SetOption(socket_, SOL_SOCKET, SO_SNDTIMEO, timeval{.tv_sec = limits::kSilence.count()});
}

HttpSocket::~HttpSocket() {
  if (tls_ && !resets_) tls_->Close();
}

bool HttpSocket::StartTls(const TlsContext& context) {
  return tls_.emplace(context, socket_).Handshake();
}

Status HttpSocket::Receive() {
  const size_t kept = pending().size();
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, kept);
  begin_ = 0;
  buffer_.resize(kept + kReceiveBytes);
  const std::span<char> room(buffer_.data() + kept, kReceiveBytes);
  const ssize_t size =
      tls_ ? tls_->Receive(room) : TEMP_FAILURE_RETRY(recv(socket_, room.data(), room.size(), 0));
  buffer_.resize(kept + std::max<ssize_t>(size, 0));
  if (size > 0) return OkStatus();
  if (size < 0 && errno == EAGAIN) {
    return HttpError(HttpCode::kRequestTimeout,
                     fmt::format("the client sent nothing for {} s", limits::kSilence.count()));
  }
  return InvalidArgument("the connection ended before the request did");
}

Status HttpSocket::Send(std::initializer_list<std::string_view> pieces) {
  if (tls_) return tls_->Send(pieces) ? OkStatus() : ClientStoppedReading();
  std::array<iovec, 3> vectors{};
  HG_CHECK(pieces.size() <= vectors.size());
  msghdr message{.msg_iov = vectors.data()};
  for (const std::string_view piece : pieces) {
    if (piece.empty()) continue;
    vectors[message.msg_iovlen++] = {const_cast<char*>(piece.data()), piece.size()};
  }
  while (message.msg_iovlen > 0) {
    const ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket_, &message, MSG_NOSIGNAL));
    if (sent < 0) return ClientStoppedReading();
    for (auto left = static_cast<size_t>(sent); left > 0;) {
      iovec& first = *message.msg_iov;
      const size_t done = std::min(left, first.iov_len);
      first = {static_cast<char*>(first.iov_base) + done, first.iov_len - done};
      left -= done;
      if (first.iov_len == 0) {
        ++message.msg_iov;
        --message.msg_iovlen;
      }
    }
  }
  return OkStatus();
}

void HttpSocket::ResetOnClose(bool reset) {
  resets_ = reset;
  SetOption(socket_, SOL_SOCKET, SO_LINGER, linger{.l_onoff = reset ? 1 : 0, .l_linger = 0});
}

void HttpSocket::Drain() {
  if (tls_) {
    tls_->Close();
    tls_.reset();
    fcntl(socket_, F_SETFL, 0);  // It blocks again.
  }
  shutdown(socket_, SHUT_WR);
  SetOption(socket_, SOL_SOCKET, SO_RCVTIMEO, timeval{.tv_sec = 1});
  const auto end = std::chrono::steady_clock::now() + kDrainTime;
  do {
    Consume(pending().size());
  } while (std::chrono::steady_clock::now() < end && Receive().ok());
}

}  // namespace hopgraph
