#include "server/parameters.h"

#include <cstdint>

#include "server/limits.h"
#include "server/text.h"

namespace hopgraph {
namespace {

// As the URL Standard has it, a '%' that starts no escape stands for itself.
std::string Decode(std::string_view encoded) {
  std::string text(encoded.size(), '\0');
  size_t size = 0;
  for (size_t i = 0; i < encoded.size(); ++i) {
    char c = encoded[i];
    if (c == '+') {
      c = ' ';
    } else if (c == '%' && i + 2 < encoded.size()) {
      if (const auto byte = ParseWhole<uint8_t>(encoded.substr(i + 1, 2), 16)) {
        c = static_cast<char>(*byte);
        i += 2;
      }
    }
    text[size++] = c;
  }
  text.resize(size);
  return text;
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
