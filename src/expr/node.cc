#include "expr/node.h"

#include <algorithm>

namespace hopgraph::expr {
namespace {

class ConstantNode final : public Node {
 public:
  explicit ConstantNode(Operand value) : value_(std::move(value)) {}

  StatusOr<Operand> Evaluate(const Rows& /*rows*/) const override { return value_; }
  const Operand* constant() const override { return &value_; }

 private:
  const Operand value_;
};

class VariableNode final : public Node {
 public:
  explicit VariableNode(Var variable) : variable_(variable) {}

  StatusOr<Operand> Evaluate(const Rows& rows) const override {
    const Batch& batch = rows.evaluation.batch;
    const Column* column = batch.column(variable_);
    if (column == nullptr) return Operand::Constant(OwnedTerm());
    if (rows.subset == nullptr) return Operand(batch.columns[variable_]);
    return Operand(column->Gather(*rows.subset));
  }

 private:
  const Var variable_;
};

}  // namespace

StatusOr<Operand> Node::Evaluate(const Rows& rows) const {
  HG_ASSIGN_OR_RETURN(const Truths truths, Test(rows));
  Column column;
  std::ranges::transform(truths, column.Extend(Kind::kBoolean, rows.size),
                         [](Truth truth) { return static_cast<uint64_t>(truth); });
  for (const uint32_t row : RowsWhere(truths, Truth::kError)) column.Set(row, {});
  return Operand(std::move(column));
}

StatusOr<Truths> Node::Test(const Rows& rows) const {
  HG_ASSIGN_OR_RETURN(const Operand values, Evaluate(rows));
  if (values.constant()) return Truths(rows.size, EffectiveBoolean(values[0]));
  Truths truths(rows.size);
  if (values.kind() == Kind::kBoolean) {
    std::ranges::transform(values.column().payloads(), truths.begin(),
                           [](uint64_t payload) { return TruthOf(payload != 0); });
    return truths;
  }
  for (size_t row = 0; row < rows.size; ++row) {
    const Term term = values[row];
    truths[row] = term.kind == Kind::kBoolean ? TruthOf(term.boolean()) : EffectiveBoolean(term);
  }
  return truths;
}

NodePtr MakeConstant(Operand value) { return std::make_unique<ConstantNode>(std::move(value)); }

NodePtr MakeVariable(Var variable) { return std::make_unique<VariableNode>(variable); }

Selection RowsWhere(const Truths& truths, Truth wanted, bool invert) {
  const auto size = static_cast<uint32_t>(truths.size());
  Selection rows(size);
  const Truth* in = truths.data();
  uint32_t* out = rows.data();
  for (uint32_t row = 0; row < size; ++row) {
    *out = row;
    out += static_cast<size_t>((in[row] == wanted) != invert);
  }
  rows.resize(out - rows.data());
  return rows;
}

}  // namespace hopgraph::expr
