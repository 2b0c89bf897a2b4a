#include "server/http.h"

#include <absl/strings/cord.h>

#include "base/text.h"

namespace hopgraph {
namespace {

constexpr char kCodePayload[] = "hopgraph/http-code";

}  // namespace

Status HttpError(HttpCode code, std::string_view message) {
  Status error = InvalidArgument("{}", message);
  error.SetPayload(kCodePayload, absl::Cord(std::to_string(static_cast<int>(code))));
  return error;
}

bool IsHttpError(const Status& error) { return error.GetPayload(kCodePayload).has_value(); }

HttpCode HttpCodeOf(const Status& error) {
  if (const auto code = error.GetPayload(kCodePayload)) {
    return static_cast<HttpCode>(std::stoi(std::string(*code)));
  }
  switch (error.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
      return HttpCode::kBadRequest;
    case absl::StatusCode::kUnauthenticated:
      return HttpCode::kUnauthorized;
    case absl::StatusCode::kPermissionDenied:
      return HttpCode::kForbidden;
    case absl::StatusCode::kNotFound:
      return HttpCode::kNotFound;
    case absl::StatusCode::kAborted:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kFailedPrecondition:
      return HttpCode::kConflict;
    case absl::StatusCode::kUnimplemented:
      return HttpCode::kNotImplemented;
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kUnavailable:
      return HttpCode::kUnavailable;
    case absl::StatusCode::kDeadlineExceeded:
      return HttpCode::kTimeout;
    case absl::StatusCode::kResourceExhausted:
      return HttpCode::kInsufficientStorage;
    default:
      return HttpCode::kInternalError;
  }
}

std::string_view HttpRequest::Field(std::string_view name) const {
  for (const auto& [field, value] : fields) {
    if (EqualsIgnoringCase(field, name)) return value;
  }
  return {};
}

std::optional<std::string_view> FieldParameter(std::string_view field, std::string_view name) {
  while (!field.empty()) {
    std::string_view value = TakeUntil(field, ';');
    if (!EqualsIgnoringCase(TrimBlanks(TakeUntil(value, '=')), name)) continue;
    value = TrimBlanks(value);
    return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
  }
  return std::nullopt;
}

}  // namespace hopgraph
