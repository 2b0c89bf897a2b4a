#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hopgraph {

enum class Format : uint8_t {
  // Statements.
  kNTriples,
  kNQuads,
  kTurtle,
  kTriG,
  kRdfXml,
  // Query results. CSV and TSV are also read, as node and edge tables.
  kJson,
  kXml,
  kCsv,
  kTsv,
  // CSV in which no text can pass for a formula. It has no media type or ending of its own.
  kSpreadsheetCsv,
};

// Without parameters, such as "text/turtle".
std::string_view MediaType(Format format);
// Ignores letter case and parameters, and knows the usual aliases.
std::optional<Format> FormatOfMediaType(std::string_view media_type);
// By a name such as "turtle" or "ttl", in any letter case.
std::optional<Format> FormatOfName(std::string_view name);
// By the ending, after that of any compression.
std::optional<Format> FormatOfFileName(std::string_view file_name);

}  // namespace hopgraph
