// The tree that an expression compiles to.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/memory_budget.h"
#include "base/status.h"
#include "expr/evaluator.h"
#include "expr/value.h"
#include "plan/batch.h"

namespace hopgraph::expr {

// A value for each row: a column, or one term that stands for them all.
class Operand {
 public:
  // For a column of the batch, which outlives the operand.
  explicit Operand(ColumnPtr column) : column_(std::move(column)) {}
  explicit Operand(Column column) : column_(std::make_shared<Column>(std::move(column))) {}
  // `column` must have one row.
  static Operand Constant(Column column) { return Operand(std::move(column)).AsConstant(); }
  static Operand Constant(const OwnedTerm& term) { return Constant(Column::Repeat(term, 1)); }

  Term operator[](size_t row) const { return (*column_)[row & mask_]; }
  bool constant() const { return mask_ == 0; }
  // Maps a row to its place in column().
  size_t mask() const { return mask_; }
  const Column& column() const { return *column_; }
  // The kind of every row, or kUnbound if they may differ.
  Kind kind() const { return column_->uniform() ? column_->kind(0) : Kind::kUnbound; }

  // Other values for the same rows: `column` has as many as column().
  Operand With(Column column) const {
    return constant() ? Constant(std::move(column)) : Operand(std::move(column));
  }
  // Moves the column out if it was made for this operand alone, and otherwise copies it.
  Column Release() && {
    if (column_.use_count() > 1) return *column_;
    return std::move(*std::const_pointer_cast<Column>(column_));
  }
  Operand AsConstant() const {
    Operand constant = *this;
    constant.mask_ = 0;
    return constant;
  }

 private:
  ColumnPtr column_;
  size_t mask_ = ~size_t{0};
};

using Truths = Buffer<Truth>;

// What the nodes share while they evaluate one batch.
struct Evaluation {
  const EvaluationContext& context;
  const Batch& batch;
  Reservation& memory;       // For the text that functions make.
  std::string blank_prefix;  // Empty until a blank node is made.
  uint64_t blank_nodes = 0;
};

// The rows of the batch that a node is asked about. There is at least one.
struct Rows {
  Evaluation& evaluation;
  size_t size;
  const Selection* subset = nullptr;  // Null for the whole batch.

  uint32_t InBatch(size_t row) const {
    return subset != nullptr ? (*subset)[row] : static_cast<uint32_t>(row);
  }
};

// Thread-safe. A node overrides at least one of Evaluate and Test; each defaults to the other.
class Node {
 public:
  virtual ~Node() = default;

  virtual StatusOr<Operand> Evaluate(const Rows& rows) const;
  // The effective boolean values.
  virtual StatusOr<Truths> Test(const Rows& rows) const;
  // The value, if it is known without any row.
  virtual const Operand* constant() const { return nullptr; }
};

using NodePtr = std::unique_ptr<const Node>;
using Nodes = std::vector<NodePtr>;

NodePtr MakeConstant(Operand value);
NodePtr MakeVariable(Var variable);
// kAnd, kOr, kNot, kIf or kCoalesce.
NodePtr MakeLogic(Op op, Nodes arguments);
// One of kEqual to kGreaterOrEqual, or kIn.
NodePtr MakeComparison(Op op, Nodes arguments);

// The rows whose truth is `wanted`, or with `invert`, is not.
Selection RowsWhere(const Truths& truths, Truth wanted, bool invert = false);

}  // namespace hopgraph::expr
