// Streams the result of each query form, or of an export, to a sink, from its start to its End.
#pragma once

#include "base/status.h"
#include "coordinator/coordinator.h"
#include "coordinator/reader.h"
#include "formats/result_writer.h"
#include "sparql/request.h"

namespace hopgraph {

Status Answer(Reader& reader, const sparql::Select& select, ResultSink& sink);
Status Answer(Reader& reader, const sparql::Ask& ask, ResultSink& sink);
Status Answer(Reader& reader, const sparql::Construct& construct, ResultSink& sink);
// The statements about each resource, then about the blank nodes that those lead to, and so on.
Status Answer(Reader& reader, const sparql::Describe& describe, ResultSink& sink);

// `graph` is the name of a kNamed target.
Status ExportGraphs(Reader& reader, GraphTarget::Type type, const OwnedTerm& graph,
                    ResultSink& sink);

}  // namespace hopgraph
