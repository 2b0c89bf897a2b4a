#include "server/parameters.h"

#include <cstdint>

#include "base/text.h"
#include "server/limits.h"

namespace hopgraph {
namespace {

std::string Decode(std::string_view encoded) {
  std::string text(encoded);
  std::ranges::replace(text, '+', ' ');
  return PercentDecoded(std::move(text));
}

}  // namespace

Status Parameters::Parse(std::string_view encoded) {
  while (!encoded.empty()) {
    std::string_view value = TakeUntil(encoded, '&');
    if (value.empty()) continue;
    if (entries_.size() == limits::kParameters) {
      return InvalidArgument("the request has more than {} parameters", limits::kParameters);
    }
    const std::string_view name = TakeUntil(value, '=');
    entries_.emplace_back(Decode(name), Decode(value));
  }
  return OkStatus();
}

StatusOr<std::optional<std::string_view>> Parameters::One(std::string_view name) const {
  std::optional<std::string_view> found;
  for (const auto& [key, value] : entries_) {
    if (key != name) continue;
    if (found) return InvalidArgument("the parameter '{}' is given more than once", name);
    found = value;
  }
  return found;
}

StatusOr<bool> Parameters::Flag(std::string_view name, bool fallback) const {
  HG_ASSIGN_OR_RETURN(const auto text, One(name));
  if (!text || text->empty()) return fallback;
  const auto is = [&](std::string_view word) { return EqualsIgnoringCase(*text, word); };
  if (is("true") || is("t") || is("1")) return true;
  if (is("false") || is("f") || is("0")) return false;
  return InvalidArgument("{} is 'true' or 'false', not '{}'", name, *text);
}

std::vector<std::string> Parameters::All(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : entries_) {
    if (key == name) values.push_back(value);
  }
  return values;
}

}  // namespace hopgraph
