// Errors are absl::Status values. They keep their code and gain context as they rise.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace hopgraph {

using absl::OkStatus;
using absl::Status;
using absl::StatusOr;

// Makes errors of one code from a fmt string: `return InvalidArgument("line {}", line);`.
struct ErrorMaker {
  absl::StatusCode code;

  template <class... Args>
  Status operator()(fmt::format_string<Args...> format, const Args&... args) const {
    return Format(format, fmt::make_format_args(args...));
  }
  [[gnu::cold]] Status Format(fmt::string_view format, fmt::format_args args) const;
};

// NOLINTBEGIN(readability-identifier-naming): these are called like functions.
inline constexpr ErrorMaker Aborted{
    absl::StatusCode::kAborted};  // A conflict; nothing was written.
inline constexpr ErrorMaker AlreadyExists{absl::StatusCode::kAlreadyExists};
inline constexpr ErrorMaker Cancelled{absl::StatusCode::kCancelled};
inline constexpr ErrorMaker DataLoss{absl::StatusCode::kDataLoss};
inline constexpr ErrorMaker DeadlineExceeded{absl::StatusCode::kDeadlineExceeded};
inline constexpr ErrorMaker FailedPrecondition{absl::StatusCode::kFailedPrecondition};
inline constexpr ErrorMaker Internal{absl::StatusCode::kInternal};
inline constexpr ErrorMaker InvalidArgument{absl::StatusCode::kInvalidArgument};
inline constexpr ErrorMaker NotFound{absl::StatusCode::kNotFound};
inline constexpr ErrorMaker PermissionDenied{absl::StatusCode::kPermissionDenied};
inline constexpr ErrorMaker ResourceExhausted{absl::StatusCode::kResourceExhausted};
inline constexpr ErrorMaker Unavailable{absl::StatusCode::kUnavailable};  // Safe to retry.
inline constexpr ErrorMaker UnknownOutcome{absl::StatusCode::kUnknown};  // A write may have landed.
// NOLINTEND(readability-identifier-naming)

// Debian's Abseil has a string_view of its own; this is the message as the standard one.
inline std::string_view Message(const Status& status) {
  return {status.message().data(), status.message().size()};
}

// Returns `status` with "`context`: " before its message, or OK if it is OK.
Status WithContext(const Status& status, std::string_view context);

// Ends the process. For our own bugs only; the world's faults are returned as errors.
[[noreturn]] void CheckFailed(const char* condition, const char* file, int line);

}  // namespace hopgraph

#define HG_CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::hopgraph::CheckFailed(#condition, __FILE__, __LINE__))

#define HG_RETURN_IF_ERROR(expression)                                           \
  do {                                                                           \
    if (::absl::Status hg_status = (expression); !hg_status.ok()) [[unlikely]] { \
      return hg_status;                                                          \
    }                                                                            \
  } while (false)

#define HG_JOIN_INNER(a, b) a##b
#define HG_JOIN(a, b) HG_JOIN_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define HG_ASSIGN_OR_RETURN(target, ...)                      \
  auto HG_JOIN(hg_result_, __LINE__) = (__VA_ARGS__);         \
  if (!HG_JOIN(hg_result_, __LINE__).ok()) [[unlikely]] {     \
    return std::move(HG_JOIN(hg_result_, __LINE__)).status(); \
  }                                                           \
  target = *std::move(HG_JOIN(hg_result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
