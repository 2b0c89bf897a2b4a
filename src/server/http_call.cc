#include "server/http_call.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include "base/bounded_input.h"
#include "base/text.h"
#include "server/limits.h"

namespace hopgraph {

std::string HttpCall::Url() const {
  const std::string_view host = request().Field("Host");
  return fmt::format("{}://{}{}", scheme_, host.empty() ? "localhost" : host, request().path);
}

Status AllowMethods(const HttpRequest& request, std::initializer_list<std::string_view> methods,
                    HttpHead& head) {
  if (std::ranges::find(methods, request.method) != methods.end()) return OkStatus();
  const std::string list = fmt::format("{}", fmt::join(methods, ", "));
  head.Add("Allow", list);
  return HttpError(HttpCode::kMethodNotAllowed,
                   fmt::format("this request needs the method {}, not {}", list, request.method));
}

std::string_view HttpCall::BodyType() const {
  std::string_view type = request().Field("Content-Type");
  return TrimBlanks(TakeUntil(type, ';'));
}

Status RequireUtf8(std::string_view content_type) {
  const std::string_view charset = FieldParameter(content_type, "charset").value_or("utf-8");
  if (EqualsIgnoringCase(charset, "utf-8") || EqualsIgnoringCase(charset, "utf8") ||
      EqualsIgnoringCase(charset, "us-ascii")) {
    return OkStatus();
  }
  return HttpError(HttpCode::kUnsupportedMediaType,
                   fmt::format("the body must be in UTF-8, not {}", charset));
}

StatusOr<ByteSource*> HttpCall::OpenBody() {
  const std::string_view coding = request().Field("Content-Encoding");
  if (coding.empty() || EqualsIgnoringCase(coding, "identity")) return &exchange_;
  if (!EqualsIgnoringCase(coding, "gzip") && !EqualsIgnoringCase(coding, "x-gzip")) {
    reply_.head().Add("Accept-Encoding", "gzip");
    return HttpError(HttpCode::kUnsupportedMediaType,
                     fmt::format("the only Content-Encoding is gzip, not {}", coding));
  }
  inflated_body_ = Decompress(exchange_, Compression::kGzip);
  return inflated_body_.get();
}

StatusOr<std::string> HttpCall::ReadBody(size_t most_bytes) {
  static const Status too_large = HttpError(
      HttpCode::kContentTooLarge,
      fmt::format("the request passes {} MiB, or a login {} KiB; split it, or send data to /store",
                  limits::kRequestBytes >> 20, limits::kLoginBytes >> 10));
  if (ParseWhole<uint64_t>(request().Field("Content-Length")) > most_bytes) return too_large;
  HG_ASSIGN_OR_RETURN(ByteSource* const body, OpenBody());
  BoundedSource bounded(*body, most_bytes, too_large);
  return ReadAll(bounded, body_memory_);
}

Status HttpCall::Start(Seconds default_timeout) {
  Seconds timeout = default_timeout;
  HG_ASSIGN_OR_RETURN(const auto text, parameters_.One("timeout"));
  if (text && !text->empty()) {
    double seconds = ParseWhole<double>(*text, std::chars_format::fixed).value_or(-1);
    if (absl::Duration with_unit; absl::ParseDuration({text->data(), text->size()}, &with_unit)) {
      seconds = absl::ToDoubleSeconds(with_unit);
    }
    if (!(seconds >= 0)) {
      return InvalidArgument("timeout is a number of seconds, or a time such as 500ms, not '{}'",
                             *text);
    }
    if (seconds > 0) timeout = Seconds(seconds);
  }
  RequestContext& context = visit_.Start(timeout);
  on_abandoned_.emplace(exchange_.abandoned(), [&context] { context.Cancel(); });
  on_killed_.emplace(context.stop_token(), [this] {
    // A client that has only stopped sending still gets a reply that is ready.
    if (!exchange_.abandoned().stop_requested()) exchange_.Interrupt();
  });
  reply_.ReportCallsOf(context);
  return OkStatus();
}

StatusOr<Explain> ExplainIn(const Parameters& parameters) {
  HG_ASSIGN_OR_RETURN(const auto explain, parameters.One("explain"));
  if (!explain) return Explain::kNo;
  if (explain == "plan") return Explain::kPlan;
  if (explain == "profile") return Explain::kProfile;
  return InvalidArgument("explain is 'plan' or 'profile', not '{}'", *explain);
}

}  // namespace hopgraph
