// The operators that ask their later arguments only about the rows that are still undecided.
#include <algorithm>
#include <numeric>

#include "expr/node.h"

namespace hopgraph::expr {
namespace {

// Calls `method` of `node` for those of `rows` that are listed in `places`.
template <class Result>
Result AskAbout(const Node& node, Result (Node::*method)(const Rows&) const, const Rows& rows,
                const Selection& places) {
  if (places.size() == rows.size) return (node.*method)(rows);
  if (rows.subset == nullptr) return (node.*method)({rows.evaluation, places.size(), &places});
  Selection subset(places.size());
  std::ranges::transform(places, subset.begin(), [&](uint32_t row) { return rows.InBatch(row); });
  return (node.*method)({rows.evaluation, subset.size(), &subset});
}

// Sets the given places of `result` to the values of `node` there.
Status Fill(const Node& node, const Rows& rows, const Selection& places, Column& result) {
  if (places.empty()) return OkStatus();
  HG_ASSIGN_OR_RETURN(const Operand values, AskAbout(node, &Node::Evaluate, rows, places));
  // Starting from the first kind keeps the column typed when all its parts agree.
  if (result.empty()) {
    std::fill_n(result.Extend(values[0].kind, rows.size), rows.size, values[0].payload);
  }
  for (size_t i = 0; i < places.size(); ++i) result.Set(places[i], values[i]);
  result.RetainOwnersOf(values.column());
  return OkStatus();
}

class Connective final : public Node {
 public:
  // One argument that is `decisive` makes the result so, whatever errors the others have.
  Connective(Truth decisive, Nodes arguments)
      : decisive_(decisive), arguments_(std::move(arguments)) {}

  StatusOr<Truths> Test(const Rows& rows) const override {
    HG_ASSIGN_OR_RETURN(Truths truths, arguments_.front()->Test(rows));
    const Truth neutral = Not(decisive_);
    for (const NodePtr& argument : std::span(arguments_).subspan(1)) {
      const Selection open = RowsWhere(truths, decisive_, /*invert=*/true);
      if (open.empty()) break;
      HG_ASSIGN_OR_RETURN(const Truths next, AskAbout(*argument, &Node::Test, rows, open));
      for (size_t i = 0; i < open.size(); ++i) {
        const Truth so_far = truths[open[i]];
        truths[open[i]] = next[i] == neutral ? so_far : next[i];
      }
    }
    return truths;
  }

 private:
  const Truth decisive_;
  const Nodes arguments_;
};

class Negation final : public Node {
 public:
  explicit Negation(NodePtr argument) : argument_(std::move(argument)) {}

  StatusOr<Truths> Test(const Rows& rows) const override {
    HG_ASSIGN_OR_RETURN(Truths truths, argument_->Test(rows));
    for (Truth& truth : truths) truth = Not(truth);
    return truths;
  }

 private:
  const NodePtr argument_;
};

class Conditional final : public Node {
 public:
  explicit Conditional(Nodes arguments) : arguments_(std::move(arguments)) {}

  StatusOr<Operand> Evaluate(const Rows& rows) const override {
    HG_ASSIGN_OR_RETURN(const Truths truths, arguments_[0]->Test(rows));
    Column result;
    HG_RETURN_IF_ERROR(Fill(*arguments_[1], rows, RowsWhere(truths, Truth::kTrue), result));
    HG_RETURN_IF_ERROR(Fill(*arguments_[2], rows, RowsWhere(truths, Truth::kFalse), result));
    if (result.empty()) return Operand::Constant(OwnedTerm());
    for (const uint32_t row : RowsWhere(truths, Truth::kError)) result.Set(row, {});
    return Operand(std::move(result));
  }

 private:
  const Nodes arguments_;
};

class Coalesce final : public Node {
 public:
  explicit Coalesce(Nodes arguments) : arguments_(std::move(arguments)) {}

  StatusOr<Operand> Evaluate(const Rows& rows) const override {
    if (arguments_.empty()) return Operand::Constant(OwnedTerm());
    Selection open(rows.size);
    std::iota(open.begin(), open.end(), 0);
    Column result;
    for (const NodePtr& argument : arguments_) {
      HG_RETURN_IF_ERROR(Fill(*argument, rows, open, result));
      const auto bound = [&](uint32_t row) { return result[row].bound(); };
      open.resize(std::remove_if(open.begin(), open.end(), bound) - open.begin());
    }
    // Slicing finds out whether the rows have come to be of one kind.
    return Operand(result.uniform() ? std::move(result) : result.Slice(0, rows.size));
  }

 private:
  const Nodes arguments_;
};

}  // namespace

NodePtr MakeLogic(Op op, Nodes arguments) {
  switch (op) {
    case Op::kNot:
      return std::make_unique<Negation>(std::move(arguments[0]));
    case Op::kIf:
      return std::make_unique<Conditional>(std::move(arguments));
    case Op::kCoalesce:
      return std::make_unique<Coalesce>(std::move(arguments));
    default:
      return std::make_unique<Connective>(TruthOf(op == Op::kOr), std::move(arguments));
  }
}

}  // namespace hopgraph::expr
