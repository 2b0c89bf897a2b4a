#include "base/status.h"

#include <cstdio>
#include <cstdlib>

namespace hopgraph {

Status ErrorMaker::Format(fmt::string_view format, fmt::format_args args) const {
  return {code, fmt::vformat(format, args)};
}

Status WithContext(const Status& status, std::string_view context) {
  if (status.ok()) return status;
  Status wrapped(status.code(), fmt::format("{}: {}", context, Message(status)));
  status.ForEachPayload(
      [&](absl::string_view type, const absl::Cord& value) { wrapped.SetPayload(type, value); });
  return wrapped;
}

void CheckFailed(const char* condition, const char* file, int line) {
  fmt::print(stderr, "{}:{}: internal check failed: {}\n", file, line, condition);
  std::abort();
}

}  // namespace hopgraph
