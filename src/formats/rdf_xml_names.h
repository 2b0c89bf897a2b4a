// The rules for names that reading and writing RDF/XML share.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "formats/lexical.h"
#include "term/vocabulary.h"

namespace hopgraph {

// The name of an IRI within the RDF namespace; empty for any other IRI.
inline std::string_view RdfName(std::string_view iri) {
  return iri.starts_with(rdf::kPrefix) ? iri.substr(rdf::kPrefix.size()) : std::string_view();
}

// True for the names in the RDF namespace that can be neither a type nor a predicate.
inline bool IsSyntaxName(std::string_view rdf_name) {
  constexpr std::array<std::string_view, 10> kNames = {
      "RDF",    "ID",       "about",     "parseType",       "resource",
      "nodeID", "datatype", "aboutEach", "aboutEachPrefix", "bagID"};
  return !rdf_name.empty() && std::ranges::find(kNames, rdf_name) != kNames.end();
}

// The longest ending of `text` that is an XML name without a colon.
inline std::string_view TrailingXmlName(std::string_view text) {
  std::string_view name;
  while (!text.empty()) {
    const CodePoint c = DecodeUtf8(text);
    if (!IsPnChars(c.value) && c.value != '.') {
      name = {};
    } else if (name.empty() && IsPnCharsU(c.value)) {
      name = text;
    }
    text.remove_prefix(c.size);
  }
  return name;
}

// The same, for writing. Expat and most other parsers know only the names of XML's fourth edition,
// so if they would refuse it, this is its ending in ASCII.
std::string_view PortableXmlName(std::string_view text);

}  // namespace hopgraph
