#pragma once

#include "base/request_context.h"
#include "base/status.h"
#include "term/column.h"

namespace hopgraph {

// Translates between the names of nodes and their ids. Bindings never change. Thread-safe.
// Both directions keep the order of rows and pass every other kind of term through.
class Names {
 public:
  virtual ~Names() = default;

  // Replaces each kName that is bound to an id below `id_limit` with its kNode. A reader passes its
  // snapshot's limit, so that a name means the same from the start of a query to its end.
  virtual StatusOr<Column> ToIds(RequestContext& context, const Column& terms, NodeId id_limit) = 0;

  // Replaces each kNode with its kName. A blank node comes back as "_:b" and its id, whatever name
  // it was bound under. Fails with NotFound for an id that has no name.
  virtual StatusOr<Column> ToNames(RequestContext& context, const Column& terms) = 0;
};

}  // namespace hopgraph
