#include "expr/function.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>

namespace hopgraph::expr {
namespace {

// Text is charged to the budget in steps of this size.
constexpr size_t kChargeBytes = size_t{256} << 10;
constexpr size_t kRowsPerCheck = 16;

class FunctionNode final : public Node {
 public:
  FunctionNode(Kernel kernel, Nodes arguments, bool is_volatile)
      : kernel_(std::move(kernel)), arguments_(std::move(arguments)), volatile_(is_volatile) {}

  StatusOr<Operand> Evaluate(const Rows& rows) const override {
    absl::InlinedVector<Operand, 4> operands;
    for (const NodePtr& argument : arguments_) {
      HG_ASSIGN_OR_RETURN(Operand operand, argument->Evaluate(rows));
      operands.push_back(std::move(operand));
    }
    const bool once = !volatile_ && std::ranges::all_of(operands, &Operand::constant);
    HG_ASSIGN_OR_RETURN(Operand result, kernel_({operands, once ? 1 : rows.size, rows}));
    return once ? result.AsConstant() : std::move(result);
  }

 private:
  const Kernel kernel_;
  const Nodes arguments_;
  const bool volatile_;
};

// Remembers one recent row for each of a few hashes of the arguments' payloads.
class RecentRows {
 public:
  // Returns an earlier row with the very same arguments, or else `row.index`.
  size_t Find(Row row) {
    uint64_t hash = 0;
    for (size_t i = 0; i < row.size(); ++i) hash = MixBits(hash + row[i].payload);
    uint32_t& earlier = rows_[hash % rows_.size()];
    const bool same = std::ranges::all_of(row.arguments, [&](const Operand& argument) {
      const Term then = argument[earlier];
      const Term now = argument[row.index];
      return then.kind == now.kind && then.payload == now.payload;
    });
    if (!same) earlier = static_cast<uint32_t>(row.index);
    return earlier;
  }

 private:
  std::array<uint32_t, 256> rows_{};
};

}  // namespace

Status StringTooLong() {
  return ResourceExhausted("the query builds a string of more than {} MiB", kMaxStringBytes >> 20);
}

void Workspace::AppendHex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char byte : bytes) {
    const std::array digits = {kDigits[(byte >> 4) & 0xf], kDigits[byte & 0xf]};
    if (!Append({digits.data(), digits.size()})) return;
  }
}

NodePtr MakeFunction(Kernel kernel, Nodes arguments, bool is_volatile) {
  return std::make_unique<FunctionNode>(std::move(kernel), std::move(arguments), is_volatile);
}

StatusOr<Operand> MapRows(const Call& call, absl::FunctionRef<Term(Row, Workspace&)> function,
                          Repeats repeats) {
  Evaluation& evaluation = call.rows.evaluation;
  Column results;
  results.Reserve(call.size);
  Workspace work{results.arena()};
  RecentRows recent;
  size_t charged = 0;
  size_t computed = 0;
  for (size_t index = 0; index < call.size; ++index) {
    const Row row{call.arguments, index};
    if (repeats == Repeats::kReuse) {
      if (const size_t earlier = recent.Find(row); earlier != index) {
        results.Append(results[earlier]);
        continue;
      }
      // These are the costly functions, of which one batch could outlast the deadline.
      if (++computed % kRowsPerCheck == 0) HG_RETURN_IF_ERROR(evaluation.context.request.Check());
    }
    work.scratch.clear();
    results.Append(function(row, work));
    if (!work.failure.ok()) return work.failure;
    if (work.arena.bytes() - charged >= kChargeBytes) {
      HG_RETURN_IF_ERROR(evaluation.memory.Grow(work.arena.bytes() - charged));
      charged = work.arena.bytes();
    }
  }
  if (results.kinds() >= KindBit(Kind::kString)) {
    for (const Operand& argument : call.arguments) results.RetainOwnersOf(argument.column());
  }
  return Operand(std::move(results));
}

}  // namespace hopgraph::expr
