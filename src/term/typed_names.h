// Names as people type them in commands.
#pragma once

#include <string>
#include <string_view>

#include "term/uid.h"

namespace hopgraph {

inline std::string_view WithoutBrackets(std::string_view name) {
  return name.starts_with('<') && name.ends_with('>') ? name.substr(1, name.size() - 2) : name;
}

// Of an IRI, reserved or not, or of a DQL name.
inline std::string IriOfTypedPredicate(std::string_view name) {
  name = WithoutBrackets(name);
  return name.starts_with(kPredicateIriPrefix) ? std::string(name) : IriOfPredicate(name);
}

}  // namespace hopgraph
