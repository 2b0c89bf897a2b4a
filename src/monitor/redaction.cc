#include "monitor/redaction.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

namespace hopgraph {
namespace {

// A backslash may start the escape of a quote.
constexpr std::string_view kQuotes = "\"'\\";

// The offset just past DQL's "checkpwd", whose password needs no quotes; or npos.
size_t PastPasswordCheck(std::string_view text) {
  const auto found =
      std::ranges::search(text, std::string_view("checkpwd"), {}, absl::ascii_tolower);
  return found.empty() ? std::string_view::npos : static_cast<size_t>(found.end() - text.begin());
}

std::string WithoutQuoted(std::string_view text) {
  const size_t first = text.find_first_of(kQuotes);
  if (first == std::string_view::npos) return std::string(text);
  return fmt::format("{}\"…\"{}", text.substr(0, first),
                     text.substr(text.find_last_of(kQuotes) + 1));
}

}  // namespace

std::string_view BeforeSecrets(std::string_view request) {
  const size_t parameter_default = request.find('=', request.find('$'));
  request = request.substr(0, std::min(request.find_first_of(kQuotes), parameter_default));
  return request.substr(0, PastPasswordCheck(request));
}

std::string RedactQuery(std::string_view query) {
  if (PastPasswordCheck(query) == std::string_view::npos) return WithoutQuoted(query);
  return fmt::format("{}…", BeforeSecrets(query));
}

std::string RedactPlan(std::string_view plan) {
  std::string redacted;
  while (!plan.empty()) {
    const size_t size = std::min(plan.find('\n'), plan.size() - 1) + 1;
    redacted += WithoutQuoted(plan.substr(0, size));
    plan.remove_prefix(size);
  }
  return redacted;
}

std::string RedactUrls(std::string text) {
  static const RE2& user = *new RE2(R"(://[^\s<>"/]*@)", RE2::Latin1);
  static const RE2& parameters = *new RE2(R"((://[^\s<>"?]*\?)[^\s<>"]+)", RE2::Latin1);
  RE2::GlobalReplace(&text, user, "://…@");
  RE2::GlobalReplace(&text, parameters, R"(\1…)");
  return text;
}

}  // namespace hopgraph
