#include "formats/format.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <string>

#include "formats/input.h"

namespace hopgraph {
namespace {

using Aliases = std::array<std::string_view, 6>;

struct FormatNames {
  Format format;
  Aliases media_types;  // The registered one comes first.
  Aliases names;
  Aliases endings;
};

// In the order of the enumeration.
constexpr std::array<FormatNames, 10> kFormats = {{
    {Format::kNTriples,
     {"application/n-triples", "text/plain"},
     {"ntriples", "n-triples", "nt"},
     {"nt", "ntriples"}},
    {Format::kNQuads,
     {"application/n-quads", "text/x-nquads", "text/n-quads"},
     {"nquads", "n-quads", "nq"},
     {"nq", "nquads"}},
    {Format::kTurtle,
     {"text/turtle", "application/x-turtle", "application/turtle"},
     {"turtle", "ttl"},
     {"ttl", "turtle"}},
    {Format::kTriG, {"application/trig", "application/x-trig"}, {"trig"}, {"trig"}},
    {Format::kRdfXml,
     {"application/rdf+xml"},
     {"rdfxml", "rdf/xml", "rdf-xml", "rdf", "owl"},
     {"rdf", "rdfs", "owl", "xml"}},
    {Format::kJson,
     {"application/sparql-results+json", "application/json"},
     {"json", "srj"},
     {"json", "srj"}},
    {Format::kXml,
     {"application/sparql-results+xml", "application/xml", "text/xml"},
     {"xml", "srx"},
     {"srx"}},
    {Format::kCsv, {"text/csv"}, {"csv", "exact-csv"}, {"csv"}},
    {Format::kTsv,
     {"text/tab-separated-values", "text/tsv"},
     {"tsv"},
     {"tsv", "tab", "txt", "edges", "edgelist"}},
    {Format::kSpreadsheetCsv, {"text/csv"}, {}, {}},
}};

std::optional<Format> Find(Aliases FormatNames::*list, std::string_view text) {
  std::string key(text);
  absl::StripAsciiWhitespace(&key);
  absl::AsciiStrToLower(&key);
  if (key.empty()) return std::nullopt;
  for (const FormatNames& entry : kFormats) {
    if (std::ranges::count(entry.*list, key) > 0) return entry.format;
  }
  return std::nullopt;
}

}  // namespace

std::string_view MediaType(Format format) {
  return kFormats[static_cast<size_t>(format)].media_types[0];
}

std::optional<Format> FormatOfMediaType(std::string_view media_type) {
  return Find(&FormatNames::media_types, media_type.substr(0, media_type.find(';')));
}

std::optional<Format> FormatOfName(std::string_view name) {
  return Find(&FormatNames::names, name);
}

std::optional<Format> FormatOfFileName(std::string_view file_name) {
  file_name = WithoutCompressionEnding(file_name);
  const size_t dot = file_name.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  return Find(&FormatNames::endings, file_name.substr(dot + 1));
}

}  // namespace hopgraph
