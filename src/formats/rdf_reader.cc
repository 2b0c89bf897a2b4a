#include "formats/rdf_reader.h"

#include "formats/lexical.h"
#include "formats/readers.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

Status CheckOptionalIri(std::string_view iri, std::string_view role) {
  if (iri.empty()) return OkStatus();
  if (FindInvalidUtf8(iri) != std::string_view::npos) {
    return InvalidArgument("{} is not valid UTF-8", role);
  }
  return WithContext(CheckIri(iri), role);
}

}  // namespace

Status ReadQuads(ByteSource& source, const ReadOptions& options, const EmitQuads& emit) {
  HG_CHECK(options.chunk_bytes > 0);
  HG_RETURN_IF_ERROR(CheckOptionalIri(options.base_iri, "the base IRI"));
  HG_RETURN_IF_ERROR(CheckOptionalIri(options.graph, "the graph's name"));
  switch (options.format) {
    case Format::kNTriples:
    case Format::kNQuads:
      return ReadNQuads(source, options, emit);
    case Format::kTurtle:
    case Format::kTriG:
      return ReadTurtle(source, options, emit);
    default:
      return InvalidArgument("statements cannot be read from {}", MediaType(options.format));
  }
}

}  // namespace hopgraph
