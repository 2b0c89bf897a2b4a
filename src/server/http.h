// HTTP as a handler sees it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/byte_stream.h"
#include "base/status.h"

namespace hopgraph {

enum class HttpCode : uint16_t {
  kOk = 200,
  kCreated = 201,
  kNoContent = 204,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kNotAcceptable = 406,
  kRequestTimeout = 408,
  kConflict = 409,
  kContentTooLarge = 413,
  kUnsupportedMediaType = 415,
  kHeadTooLarge = 431,
  kInternalError = 500,
  kNotImplemented = 501,
  kUnavailable = 503,
  kTimeout = 504,
  kInsufficientStorage = 507,
};

// An InvalidArgument for which HTTP has a code of its own.
Status HttpError(HttpCode code, std::string_view message);
bool IsHttpError(const Status& error);
// The code that reports `error`.
HttpCode HttpCodeOf(const Status& error);

struct HttpRequest {
  std::string method;
  std::string path;
  std::string query;  // What follows the '?', still encoded.
  // Each name once; the values of a repeated field are joined by commas.
  std::vector<std::pair<std::string, std::string>> fields;

  // Empty if the field is absent.
  std::string_view Field(std::string_view name) const;
};

struct HttpHead {
  HttpCode code = HttpCode::kOk;
  std::string fields;  // Whole lines.

  // `value` must hold no line break, so it is never a client's text.
  void Add(std::string_view name, std::string_view value) {
    fields.append(name).append(": ").append(value).append("\r\n");
  }
};

// One request, whose body Read yields, and its reply: either Send, or BeginStream, any Streams and
// EndStream. A stream that is not ended reaches the client as broken. Calls block while the client
// is slow, and may come from any thread, one at a time.
class HttpExchange : public ByteSource {
 public:
  virtual const HttpRequest& request() const = 0;
  // Stopped once the client has left or the server is shutting down.
  virtual std::stop_token abandoned() const = 0;
  // Until this is called, the connection may be closed to make room for another. False if it has
  // been.
  virtual bool Keep() { return true; }
  // Makes the calls that would wait for the client fail. From any thread.
  virtual void Interrupt() {}

  virtual Status Send(const HttpHead& head, std::string_view body) = 0;
  // For a HEAD request this completes the reply, and fails with Cancelled to stop the work.
  virtual Status BeginStream(const HttpHead& head) = 0;
  virtual Status Stream(std::string_view bytes) = 0;
  virtual Status EndStream() = 0;
};

// Called on many threads at once.
using HttpHandler = std::function<void(HttpExchange&)>;

inline constexpr std::string_view kPlainText = "text/plain; charset=utf-8";
inline constexpr std::string_view kJson = "application/json";

// The parameter `name` of a field such as `text/csv; charset="utf-8"`, without its quotes.
std::optional<std::string_view> FieldParameter(std::string_view field, std::string_view name);

}  // namespace hopgraph
