#include "dql_write/node_resolver.h"

#include <algorithm>

#include "base/unique.h"

namespace hopgraph::dql {
namespace {

// A row whose node is the `index`th of some list.
struct Reference {
  uint32_t column;
  uint32_t row;
  uint32_t index;
};

class Resolver {
 public:
  explicit Resolver(EdgeWriter::BlankNodes& blank_nodes) : blank_nodes_(blank_nodes) {}

  void Add(const Column& column) {
    const auto number = static_cast<uint32_t>(resolved_.size());
    Column& out = resolved_.emplace_back();
    out.Reserve(column.size());
    out.RetainOwnersOf(column);
    for (uint32_t row = 0; row < column.size(); ++row) {
      const Term term = column[row];
      if (term.kind == Kind::kNode) Choose(term);
      out.Append(term.kind == Kind::kName ? Term::Node(Refer(term, number, row)) : term);
    }
  }

  StatusOr<std::vector<Column>> Finish(Destination& destination) && {
    if (!iris_.empty()) {
      HG_ASSIGN_OR_RETURN(const Column nodes, destination.Bind(iris_));
      for (const Reference& at : iri_rows_) resolved_[at.column].Set(at.row, nodes[at.index]);
    }
    if (new_blanks_.empty() && chosen_.empty()) return std::move(resolved_);
    SortUnique(chosen_);
    HG_ASSIGN_OR_RETURN(const NodeId first, destination.AllocateNodes(new_blanks_.size(), chosen_));
    for (const Reference& at : blank_rows_) {
      resolved_[at.column].Set(at.row, Term::Node(first + at.index));
    }
    if (blank_nodes_.empty()) blank_nodes_.reserve(new_blanks_.size());
    for (const auto& [name, index] : new_blanks_) blank_nodes_.emplace(Label(name), first + index);
    return std::move(resolved_);
  }

 private:
  static absl::string_view Label(Term blank) {
    const std::string_view label = blank.text().value().substr(2);
    return {label.data(), label.size()};
  }

  void Choose(Term node) {
    if (chosen_.empty() || chosen_.back() != node.payload) chosen_.push_back(node.payload);
  }

  // The node of `name`, or 0 until Finish has found it.
  NodeId Refer(Term name, uint32_t column, uint32_t row) {
    if (!name.is_blank_name()) {
      iri_rows_.push_back({column, row, static_cast<uint32_t>(iris_.size())});
      iris_.Append(name);
      return 0;
    }
    if (!blank_nodes_.empty()) {
      const auto known = blank_nodes_.find(Label(name));
      if (known != blank_nodes_.end()) return known->second;
    }
    const uint32_t index = new_blanks_.try_emplace(name, new_blanks_.size()).first->second;
    blank_rows_.push_back({column, row, index});
    return 0;
  }

  EdgeWriter::BlankNodes& blank_nodes_;
  std::vector<Column> resolved_;
  std::vector<NodeId> chosen_;
  Column iris_;
  std::vector<Reference> iri_rows_;
  absl::flat_hash_map<Term, uint32_t, TermHash> new_blanks_;
  std::vector<Reference> blank_rows_;
};

}  // namespace

StatusOr<std::vector<Column>> ResolveNodes(std::span<const Column* const> columns,
                                           Destination& destination,
                                           EdgeWriter::BlankNodes& blank_nodes) {
  Resolver resolver(blank_nodes);
  for (const Column* column : columns) resolver.Add(*column);
  return std::move(resolver).Finish(destination);
}

}  // namespace hopgraph::dql
