#include "server/http_connection.h"

#include <array>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <chrono>
#include <ctime>

#include "base/text.h"
#include "server/http_socket.h"
#include "server/limits.h"

namespace hopgraph {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;

// Beast's parser, with the head going to an HttpRequest and the body to the reader's own buffer.
class RequestParser final : public http::basic_parser<true> {
 public:
  RequestParser() {
    header_limit(limits::kHeadBytes);
    body_limit(boost::none);
  }

  const HttpRequest& request() const { return request_; }
  bool is_http11() const { return is_http11_; }
  // Where the next bytes of the body go. Shrinks from the front as it fills.
  std::span<char>& room() { return room_; }

 private:
  using Error = beast::error_code;
  using View = beast::string_view;

  void on_request_impl(http::verb, View method, View target, int version, Error&) override {
    std::string_view rest = target;
    if (const size_t scheme = rest.find("://"); !rest.starts_with('/') && scheme != rest.npos) {
      rest.remove_prefix(std::min(rest.find_first_of("/?", scheme + 3), rest.size()));
    }
    request_.method = method;
    request_.path = TakeUntil(rest, '?');
    request_.query = rest;
    request_.fields.reserve(8);
    is_http11_ = version >= 11;
  }
  void on_field_impl(http::field, View name, View value, Error& error) override {
    if (is_header_done()) return;  // A trailer.
    for (auto& [known, values] : request_.fields) {
      if (EqualsIgnoringCase(known, name)) {
        values.append(", ").append(value);
        return;
      }
    }
    if (request_.fields.size() == limits::kHeaderFields) error = http::error::header_limit;
    request_.fields.emplace_back(name, value);
  }
  size_t on_body_impl(View body, Error&) override {
    const size_t size = body.copy(room_.data(), room_.size());
    room_ = room_.subspan(size);
    return size;
  }
  size_t on_chunk_body_impl(uint64_t, View body, Error& error) override {
    return on_body_impl(body, error);
  }
  void on_response_impl(int, View, int, Error&) override {}
  void on_header_impl(Error&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Error&) override {}
  void on_chunk_header_impl(uint64_t, View, Error&) override {}
  void on_finish_impl(Error&) override {}

  HttpRequest request_;
  bool is_http11_ = true;
  std::span<char> room_;
};

std::string_view DateField() {
  thread_local time_t printed = 0;
  thread_local std::array<char, 64> text;
  thread_local size_t size = 0;
  if (const time_t now = time(nullptr); now != printed) {
    tm parts{};
    size =
        strftime(text.data(), text.size(), "Date: %a, %d %b %Y %T GMT\r\n", gmtime_r(&now, &parts));
    printed = now;
  }
  return {text.data(), size};
}

Status HeadTooLarge() {
  return HttpError(HttpCode::kHeadTooLarge,
                   fmt::format("the URL and headers pass {} bytes or {} fields; send a long query "
                               "by POST",
                               limits::kHeadBytes, limits::kHeaderFields));
}

class Exchange final : public HttpExchange {
 public:
  Exchange(HttpSocket& socket, const std::stop_token& abandoned, const ConnectionTerms& terms)
      : socket_(socket), abandoned_(abandoned), terms_(terms) {}

  Status ReadHead() {
    const auto deadline = std::chrono::steady_clock::now() + limits::kHeadTime;
    size_t size = 0;
    socket_.BeginHead();
    while (!parser_.is_header_done()) {
      if (std::chrono::steady_clock::now() > deadline) {
        return HttpError(HttpCode::kRequestTimeout, "the request's headers came too slowly");
      }
      HG_ASSIGN_OR_RETURN(const size_t parsed, Parse());
      size += parsed;
      if (size > limits::kHeadBytes) return HeadTooLarge();
    }
    socket_.EndHead();
    const std::string_view coding = request().Field("Transfer-Encoding");
    if (!coding.empty() && !EqualsIgnoringCase(coding, "chunked")) {
      return HttpError(HttpCode::kNotImplemented, "the only Transfer-Encoding is chunked");
    }
    owes_continue_ =
        parser_.is_http11() && EqualsIgnoringCase(request().Field("Expect"), "100-continue");
    may_continue_ = parser_.keep_alive();
    return OkStatus();
  }

  void Refuse(const Status& error) {
    HttpHead head{HttpCodeOf(error)};
    head.Add("Content-Type", kPlainText);
    Send(head, fmt::format("{}\n", Message(error))).IgnoreError();
  }

  // Returns whether the connection can take another request.
  bool Finish() {
    if (!complete_) return false;
    if (!parser_.is_done()) socket_.Drain();
    return may_continue_;
  }

  const HttpRequest& request() const override { return parser_.request(); }
  std::stop_token abandoned() const override { return abandoned_; }
  bool Keep() override { return terms_.keep(); }
  void Interrupt() override { socket_.Interrupt(); }

  StatusOr<size_t> Read(std::span<char> buffer) override {
    if (std::exchange(owes_continue_, false) && !parser_.is_done()) {
      HG_RETURN_IF_ERROR(socket_.Send({"HTTP/1.1 100 Continue\r\n\r\n"}));
    }
    parser_.room() = buffer;
    while (!parser_.is_done() && !parser_.room().empty()) {
      HG_RETURN_IF_ERROR(Parse().status());
    }
    return buffer.size() - parser_.room().size();
  }

  Status Send(const HttpHead& head, std::string_view body) override {
    const std::string length =
        head.code == HttpCode::kNoContent ? "" : fmt::format("Content-Length: {}\r\n", body.size());
    HG_RETURN_IF_ERROR(socket_.Send({Print(head, length), is_head() ? "" : body}));
    complete_ = true;
    return OkStatus();
  }

  // HTTP/1.0 has no chunks: its stream ends with the connection, and only a reset shows a break.
  Status BeginStream(const HttpHead& head) override {
    const bool chunked = parser_.is_http11();
    may_continue_ &= chunked;
    HG_RETURN_IF_ERROR(
        socket_.Send({Print(head, chunked ? "Transfer-Encoding: chunked\r\n" : "")}));
    if (is_head()) {
      complete_ = true;
      return Cancelled("a reply to HEAD has no body");
    }
    if (!chunked) socket_.ResetOnClose(true);
    return OkStatus();
  }

  Status Stream(std::string_view bytes) override {
    if (bytes.empty() || !parser_.is_http11()) return socket_.Send({bytes});
    return socket_.Send({fmt::format("{:x}\r\n", bytes.size()), bytes, "\r\n"});
  }

  Status EndStream() override {
    if (parser_.is_http11()) {
      HG_RETURN_IF_ERROR(socket_.Send({"0\r\n\r\n"}));
    } else {
      socket_.ResetOnClose(false);
    }
    complete_ = true;
    return OkStatus();
  }

 private:
  bool is_head() const { return request().method == "HEAD"; }

  // Takes one step: parses some of what has arrived and returns how much, or waits for more.
  StatusOr<size_t> Parse() {
    const std::string_view bytes = socket_.pending();
    beast::error_code error;
    const size_t size = parser_.put(boost::asio::buffer(bytes.data(), bytes.size()), error);
    socket_.Consume(size);
    if (error == http::error::header_limit) return HeadTooLarge();
    if (error && error != http::error::need_more) {
      return InvalidArgument("malformed HTTP: {}", error.message());
    }
    if (size == 0) {
      if (bytes.size() > limits::kHeadBytes) return HeadTooLarge();
      HG_RETURN_IF_ERROR(socket_.Receive());
    }
    return size;
  }

  std::string Print(const HttpHead& head, std::string_view framing) {
    may_continue_ &= parser_.is_done();
    std::string_view connection = "Connection: close\r\n";
    if (may_continue_) connection = parser_.is_http11() ? "" : "Connection: keep-alive\r\n";
    const auto code = static_cast<unsigned>(head.code);
    const std::string_view reason = http::obsolete_reason(http::int_to_status(code));
    return fmt::format("HTTP/1.1 {} {}\r\n{}{}{}{}X-Content-Type-Options: nosniff\r\n\r\n", code,
                       reason, DateField(), head.fields, framing, connection);
  }

  HttpSocket& socket_;
  const std::stop_token& abandoned_;
  const ConnectionTerms& terms_;
  RequestParser parser_;
  bool owes_continue_ = false;  // The client waits for leave to send its body.
  bool may_continue_ = false;
  bool complete_ = false;
};

// Skips the empty lines that may precede a request. False if the client has none to send.
bool AwaitRequest(HttpSocket& socket) {
  for (int reads = 0;; ++reads) {
    socket.Consume(std::min(socket.pending().find_first_not_of("\r\n"), socket.pending().size()));
    if (!socket.pending().empty()) return true;
    if (reads == 3 || !socket.AwaitBytes()) return false;
  }
}

}  // namespace

void ServeHttpConnection(int socket, const TlsContext& tls, const std::stop_token& abandoned,
                         const HttpHandler& handler, const ConnectionTerms& terms) {
  HttpSocket stream(socket, terms.client_timeout);
  if (tls && !stream.StartTls(tls)) return;
  while (!abandoned.stop_requested() && AwaitRequest(stream)) {
    Exchange exchange(stream, abandoned, terms);
    if (const Status head = exchange.ReadHead(); head.ok()) {
      handler(exchange);
    } else {
      exchange.Refuse(head);
    }
    if (!exchange.Finish()) return;
  }
}

void RefuseHttpConnection(int socket, const Status& error) {
  HttpSocket stream(socket, {});
  const std::stop_token never;
  Exchange(stream, never, {}).Refuse(error);
}

}  // namespace hopgraph
