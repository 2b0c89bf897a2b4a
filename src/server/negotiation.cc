#include "server/negotiation.h"

#include "base/text.h"
#include "server/http.h"

namespace hopgraph {
namespace {

enum Precision : int { kNoMatch, kAnything, kAnySubtype, kAlias, kExact };

// Greater is better.
struct Preference {
  double quality = 0;
  Precision precision = kNoMatch;
  int earliness = 0;

  friend auto operator<=>(const Preference&, const Preference&) = default;
};

double Quality(std::string_view parameters) {
  return ParseWhole<double>(FieldParameter(parameters, "q").value_or("")).value_or(1);
}

// What the most precisely matching element of a list says.
template <class Match>
Preference PreferenceIn(std::string_view list, Match match) {
  Preference found;
  for (int earliness = 0; !list.empty(); --earliness) {
    std::string_view element = TakeUntil(list, ',');
    const Precision precision = match(TrimBlanks(TakeUntil(element, ';')));
    if (precision > found.precision) found = {Quality(element), precision, earliness};
  }
  return found;
}

Precision MatchRange(std::string_view range, Format format) {
  if (range == "*/*" || range == "*") return kAnything;
  const std::string_view type = MediaType(format);
  if (range.ends_with("/*")) {
    range.remove_suffix(1);
    return EqualsIgnoringCase(range, type.substr(0, range.size())) ? kAnySubtype : kNoMatch;
  }
  if (EqualsIgnoringCase(range, type)) return kExact;
  return FormatOfMediaType(range) == format ? kAlias : kNoMatch;
}

}  // namespace

std::optional<Format> Negotiate(std::string_view accept, std::span<const Format> offers) {
  if (accept.empty()) return offers.front();
  std::optional<Format> chosen;
  Preference best;
  for (const Format offer : offers) {
    const Preference preference =
        PreferenceIn(accept, [offer](std::string_view range) { return MatchRange(range, offer); });
    if (preference.quality > 0 && preference > best) {
      best = preference;
      chosen = offer;
    }
  }
  return chosen;
}

bool AcceptsGzip(std::string_view accept_encoding) {
  const auto match = [](std::string_view coding) {
    if (coding == "*") return kAnything;
    return EqualsIgnoringCase(coding, "gzip") ? kExact : kNoMatch;
  };
  return PreferenceIn(accept_encoding, match).quality > 0;
}

}  // namespace hopgraph
