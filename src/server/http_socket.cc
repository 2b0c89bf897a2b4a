#include "server/http_socket.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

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

Status ClientStoppedReading() { return Cancelled("the client has left, or reads too slowly"); }

}  // namespace

HttpSocket::HttpSocket(int socket, std::chrono::milliseconds timeout)
    : socket_(socket, timeout), timeout_(timeout) {
  SetOption(socket, SOL_SOCKET, SO_RCVTIMEO,
            timeval{timeout.count() / 1000, timeout.count() % 1000 * 1000});
}

HttpSocket::~HttpSocket() {
  if (tls_ && !resets_) tls_->Close();
}

bool HttpSocket::StartTls(const TlsContext& context) {
  BeginHead();
  return tls_.emplace(context, socket_).Handshake();
}

void HttpSocket::BeginHead() {
  socket_.Renew(std::min<std::chrono::milliseconds>(timeout_, limits::kHeadTime));
}

ssize_t HttpSocket::Append(int flags) {
  const size_t kept = pending().size();
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, kept);
  begin_ = 0;
  buffer_.resize(kept + kReceiveBytes);
  const std::span<char> room(buffer_.data() + kept, kReceiveBytes);
  const ssize_t size =
      tls_ ? tls_->Receive(room)
           : TEMP_FAILURE_RETRY(recv(socket_.get(), room.data(), room.size(), flags));
  buffer_.resize(kept + std::max<ssize_t>(size, 0));
  return size;
}

// Without TLS the wait is the kernel's, which saves each request two system calls.
bool HttpSocket::AwaitBytes() {
  socket_.Renew(timeout_);
  return Append(0) > 0;
}

Status HttpSocket::Receive() {
  ssize_t size = 0;
  bool late = false;
  do {
    size = Append(MSG_DONTWAIT);
    late = size < 0 && errno == EAGAIN;
  } while (late && socket_.Await(POLLIN));
  if (size > 0) {
    socket_.Earn(size);
    return OkStatus();
  }
  if (socket_.interrupted()) return Cancelled("the request was cancelled");
  if (!late) return InvalidArgument("the connection ended before the request did");
  return HttpError(HttpCode::kRequestTimeout, "the request came too slowly; see --client-timeout");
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
    const ssize_t sent = sendmsg(socket_.get(), &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno == EAGAIN && socket_.Await(POLLOUT)) continue;
    if (sent < 0) return ClientStoppedReading();
    socket_.Earn(sent);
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
  SetOption(socket_.get(), SOL_SOCKET, SO_LINGER, linger{.l_onoff = reset ? 1 : 0, .l_linger = 0});
}

void HttpSocket::Drain() {
  if (tls_) {
    tls_->Close();
    tls_.reset();
  }
  shutdown(socket_.get(), SHUT_WR);
  socket_.Renew(std::chrono::seconds(1));
  const auto end = std::chrono::steady_clock::now() + kDrainTime;
  do {
    Consume(pending().size());
  } while (std::chrono::steady_clock::now() < end && Receive().ok());
}

}  // namespace hopgraph
