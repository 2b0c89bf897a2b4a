// From the statements of mutations to the writes that a cluster commits.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "catalog/write_set.h"
#include "dql/mutation.h"

namespace hopgraph::dql {

// The entry of dgraph.type, without its id.
PredicateSchema TypePredicateSchema();
// The entry, without its id, of a predicate whose first statement is that of `edges` at `row`.
PredicateSchema InferSchema(const Edges& edges, size_t row, bool seen_as_list, bool seen_as_single);

// The store that is written to.
class Destination {
 public:
  virtual ~Destination() = default;

  // As Cluster's methods of these names.
  virtual StatusOr<Column> Bind(const Column& terms) = 0;
  virtual StatusOr<NodeId> AllocateNodes(uint64_t count, std::span<const NodeId> chosen) = 0;
  // True if the default graph has a statement of `predicate`, which has no schema: it is open.
  virtual StatusOr<bool> IsOpen(NodeId predicate) = 0;
};

// Translates batch after batch. A blank node is the same node in all of them, and a predicate keeps
// the schema that it was first inferred to have. A uid that a batch chooses is reserved before that
// batch's blank nodes get theirs, but an earlier batch's may have taken it. Not thread-safe.
class EdgeWriter {
 public:
  // By label, without "_:".
  using BlankNodes = absl::flat_hash_map<std::string, NodeId>;

  // All three must outlive the writer.
  EdgeWriter(RequestContext& context, Destination& destination, const SchemaView& schema)
      : context_(context), destination_(destination), schema_(schema), memory_(context.budget()) {}

  // The writes that erase `erase` and then set `set`. Neither holds a variable or a wildcard for
  // its predicate. Reserved names are the caller's to refuse or leave out. The result owns its
  // text. @unique is left to the caller, as it takes a read.
  StatusOr<WriteSet> Translate(const Edges& erase, const Edges& set);

  // The entries that the schema must gain, no later than the writes take effect. They have their
  // ids, and dgraph.type is among them if the schema lacks it.
  const std::vector<PredicateSchema>& inferred() const { return inferred_; }
  const BlankNodes& blank_nodes() const { return blank_nodes_; }

 private:
  // What is known of a predicate that the schema has no entry for.
  struct Unlisted {
    NodeId id = 0;
    bool open = false;
    std::optional<size_t> inferred;  // Its place in inferred_.
  };

  // Fills unlisted_ for those that need it.
  Status MeetPredicates(std::span<const std::string_view> names);
  void Infer(const Edges& set, std::span<const std::string_view> names,
             std::span<const uint32_t> first_rows);

  RequestContext& context_;
  Destination& destination_;
  const SchemaView& schema_;
  Reservation memory_;
  BlankNodes blank_nodes_;
  std::map<std::string, Unlisted, std::less<>> unlisted_;
  std::vector<PredicateSchema> inferred_;
};

}  // namespace hopgraph::dql
