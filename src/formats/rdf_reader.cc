#include "formats/rdf_reader.h"

#include "formats/lexical.h"
#include "formats/readers.h"
#include "formats/utf16.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

Status CheckText(std::string_view text) {
  if (FindInvalidUtf8(text) == std::string_view::npos) return OkStatus();
  return InvalidArgument("an option is not valid UTF-8");
}

Status CheckOptionalIri(std::string_view iri, std::string_view role) {
  HG_RETURN_IF_ERROR(CheckText(iri));
  return iri.empty() ? OkStatus() : WithContext(CheckIri(iri), role);
}

Status CheckTableOptions(const TableOptions& table) {
  for (const std::string* text : {&table.iri_prefix, &table.node_type, &table.source_type,
                                  &table.target_type, &table.edge_predicate}) {
    HG_RETURN_IF_ERROR(CheckText(*text));
  }
  for (const std::string& name : table.columns) HG_RETURN_IF_ERROR(CheckText(name));
  if (const auto c = static_cast<unsigned char>(table.separator.value_or(','));
      c == '"' || c == '\n' || c == '\r' || c >= 0x80) {
    return InvalidArgument(
        "the separator must be an ASCII character other than a quote or a line break");
  }
  return WithContext(CheckIri(table.iri_prefix), "the IRI prefix");
}

}  // namespace

Status CheckReadOptions(const ReadOptions& options) {
  HG_RETURN_IF_ERROR(CheckOptionalIri(options.base_iri, "the base IRI"));
  HG_RETURN_IF_ERROR(CheckOptionalIri(options.graph, "the graph's name"));
  return IsTableFormat(options.format) ? CheckTableOptions(options.table) : OkStatus();
}

Status ReadQuads(ByteSource& source, const ReadOptions& options, const EmitQuads& emit) {
  HG_CHECK(options.chunk_bytes > 0);
  HG_RETURN_IF_ERROR(CheckReadOptions(options));
  switch (options.format) {
    case Format::kNTriples:
    case Format::kNQuads:
      return ReadNQuads(*DecodeUtf16(source), options, emit);
    case Format::kTurtle:
    case Format::kTriG:
      return ReadTurtle(*DecodeUtf16(source), options, emit);
    case Format::kRdfXml:
      return ReadRdfXml(source, options, emit);
    case Format::kCsv:
    case Format::kTsv:
      return ReadTable(*DecodeUtf16(source), options, emit);
    default:
      return InvalidArgument("statements cannot be read from {}", MediaType(options.format));
  }
}

}  // namespace hopgraph
