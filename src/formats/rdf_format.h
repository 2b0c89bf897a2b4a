#pragma once

#include <optional>

#include "formats/format.h"

namespace hopgraph {

// `format` if it is one of statements. Where statements are due, plain XML can only be RDF/XML.
constexpr std::optional<Format> AsRdf(std::optional<Format> format) {
  if (format == Format::kXml) return Format::kRdfXml;
  return format <= Format::kRdfXml ? format : std::nullopt;
}

}  // namespace hopgraph
