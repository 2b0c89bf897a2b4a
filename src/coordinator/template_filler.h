#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/request_context.h"
#include "base/status.h"
#include "sparql/request.h"
#include "term/names.h"
#include "term/quads.h"

namespace hopgraph {

// Makes a template's statements from batches of rows, a column at a time. Thread-safe.
class TemplateFiller {
 public:
  // `statements` must outlive the filler.
  explicit TemplateFiller(const sparql::Template& statements);

  // Emits pieces of bounded size, whose text may last only for the call. Leaves out statements with
  // an unbound variable or a misplaced literal, but not those with a blank predicate, which only
  // its name reveals.
  Status Fill(std::span<const Column* const> outputs, size_t rows,
              absl::FunctionRef<Status(Quads)> emit);

 private:
  // One column for each of the template's fresh nodes.
  std::vector<Column> MakeFreshNodes(size_t rows);

  const sparql::Template& statements_;
  std::string blank_prefix_;
  std::atomic<uint64_t> blank_nodes_ = 0;
};

// The template with each constant that has an id below `id_limit` as its kNode, as in query
// results.
StatusOr<sparql::Template> ResolveConstants(RequestContext& context, Names& names, NodeId id_limit,
                                            sparql::Template statements);

// Drops the rows whose entry in `names`, the names of their predicates, is a blank node's.
void DropBlankPredicates(const Column& names, Quads& quads);

}  // namespace hopgraph
