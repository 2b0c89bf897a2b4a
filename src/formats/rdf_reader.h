#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "base/byte_stream.h"
#include "base/status.h"
#include "formats/format.h"
#include "formats/limits.h"
#include "formats/table_options.h"
#include "term/quads.h"

namespace hopgraph {

struct ReadOptions {
  Format format = Format::kTurtle;
  // Starts every error, as in "people.ttl:3:17: expected '.'".
  std::string document_name;
  // Resolves relative IRIs; without one they are errors.
  std::string base_iri;
  // The IRI of the graph that takes statements outside any graph; empty for the default graph.
  std::string graph;
  // If set, a bad line of N-Triples, N-Quads or a table is reported here, in order and one at a
  // time, and reading goes on. An error that it returns stops the reading. The other formats have
  // no safe place to resume at, so they fail and say so.
  std::function<Status(const Status& problem)> on_bad_line;
  // Lets the reader use idle cores. It then calls `emit` from several threads, in any order.
  bool parallel = false;
  // How much text is parsed at a time.
  size_t chunk_bytes = 512 << 10;
  // For CSV and TSV.
  TableOptions table;
};

using EmitQuads = std::function<Status(Quads)>;

// Parses one document in bounded memory and hands its statements to `emit`, some thousands at a
// time. Nodes are kName terms, and blank nodes get names that no other document has. Fails with
// InvalidArgument on bad input, or with the first error of `source` or `emit`.
Status ReadQuads(ByteSource& source, const ReadOptions& options, const EmitQuads& emit);

}  // namespace hopgraph
