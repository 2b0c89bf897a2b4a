// The readers behind ReadQuads, which share its contract.
//
// N-Triples, N-Quads, Turtle and TriG are parsed by hand, on the terminals of lexical.h. Debian's
// serd accepts surrogate escapes, leaves dot segments in resolved IRIs and reads a byte at a time,
// and these readers are the front of every bulk load.
#pragma once

#include "formats/rdf_reader.h"

namespace hopgraph {

inline bool IsTableFormat(Format format) {
  return format == Format::kCsv || format == Format::kTsv;
}

// The readers below rely on this having passed.
Status CheckReadOptions(const ReadOptions& options);

// N-Triples and N-Quads.
Status ReadNQuads(ByteSource& source, const ReadOptions& options, const EmitQuads& emit);
// Turtle and TriG.
Status ReadTurtle(ByteSource& source, const ReadOptions& options, const EmitQuads& emit);
Status ReadRdfXml(ByteSource& source, const ReadOptions& options, const EmitQuads& emit);
// CSV and TSV.
Status ReadTable(ByteSource& source, const ReadOptions& options, const EmitQuads& emit);

}  // namespace hopgraph
