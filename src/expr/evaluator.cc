#include "expr/evaluator.h"

#include <algorithm>

#include "expr/function.h"
#include "expr/node.h"
#include "expr/signature.h"
#include "plan/functions.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace expr {
namespace {

bool IsVolatileOp(Op op) {
  return op == Op::kRand || op == Op::kUuid || op == Op::kStrUuid || op == Op::kBlankNode;
}

std::string_view TextOf(const OwnedTerm& term) {
  return HasText(term.kind()) ? term.get().text().value() : "";
}

// Whether the operator reads the name of a node in its last argument.
bool NeedsNames(const Expression& expression) {
  const Op op = expression.op;
  return op == Op::kStr || op == Op::kIsIri || op == Op::kIsBlank || op == Op::kIri ||
         op == Op::kStrDt || (op == Op::kCall && TextOf(expression.constant) == xsd::kString);
}

bool IsLanguageTest(const Expression& expression) {
  const auto& sides = expression.arguments;
  return (expression.op == Op::kEqual || expression.op == Op::kLangMatches) &&
         sides[0].op == Op::kLang && sides[0].arguments.size() == 1 &&
         sides[1].op == Op::kConstant && sides[1].constant.kind() == Kind::kString;
}

// Empty for a function that does not exist.
StatusOr<Kernel> FindNamedKernel(std::string_view iri, const Nodes& arguments) {
  if (iri.starts_with(function::kPrefix)) return SearchKernel(iri, arguments);
  if (iri == function::kEqualityKey) return Kernel(EqualityKeys);
  if (iri.starts_with(function::kInternalPrefix)) return DqlKernel(iri, arguments.size());
  return arguments.size() == 1 ? CastKernel(iri) : Kernel();
}

StatusOr<Kernel> FindKernel(const Expression& expression, const Nodes& arguments) {
  if (expression.op == Op::kIri) return IriKernel(std::string(TextOf(expression.constant)));
  if (expression.op == Op::kCall) return FindNamedKernel(TextOf(expression.constant), arguments);
  for (const auto family : {TermKernel, ArithmeticKernel, StringKernel, DateKernel, RegexKernel}) {
    if (Kernel kernel = family(expression.op)) return kernel;
  }
  return Kernel();
}

StatusOr<NodePtr> MakeOperator(const Expression& expression, Nodes arguments) {
  const Op op = expression.op;
  if (op == Op::kAnd || op == Op::kOr || op == Op::kNot || op == Op::kIf || op == Op::kCoalesce) {
    return MakeLogic(op, std::move(arguments));
  }
  if (op >= Op::kEqual && op <= Op::kIn) return MakeComparison(op, std::move(arguments));
  HG_ASSIGN_OR_RETURN(Kernel kernel, FindKernel(expression, arguments));
  if (!kernel) return MakeConstant(Operand::Constant(OwnedTerm()));
  return MakeFunction(std::move(kernel), std::move(arguments), IsVolatileOp(op));
}

bool AllConstant(const Nodes& nodes) {
  return std::ranges::all_of(nodes, [](const NodePtr& n) { return n->constant() != nullptr; });
}

class CompiledExpression final : public Evaluator {
 public:
  explicit CompiledExpression(const EvaluationContext& context)
      : context_(context), constants_memory_(context.request.budget()) {}

  Status Initialize(const Expression& expression) {
    HG_ASSIGN_OR_RETURN(root_, Build(expression));
    return OkStatus();
  }

  StatusOr<Column> Evaluate(const Batch& batch) const override {
    if (batch.rows == 0) return Column();
    Reservation memory(context_.request.budget());
    Evaluation evaluation{context_, batch, memory};
    HG_ASSIGN_OR_RETURN(Operand values, root_->Evaluate({evaluation, batch.rows}));
    if (!values.constant()) return std::move(values).Release();
    Column repeated(values[0].kind, Buffer<uint64_t>(batch.rows, values[0].payload));
    repeated.RetainOwnersOf(values.column());
    return repeated;
  }

  StatusOr<Selection> Select(const Batch& batch) const override {
    if (batch.rows == 0) return Selection();
    Reservation memory(context_.request.budget());
    Evaluation evaluation{context_, batch, memory};
    HG_ASSIGN_OR_RETURN(const Truths truths, root_->Test({evaluation, batch.rows}));
    return RowsWhere(truths, Truth::kTrue);
  }

 private:
  StatusOr<NodePtr> Build(const Expression& expression) {
    const Op op = expression.op;
    if (op == Op::kVariable) return MakeVariable(expression.variable);
    if (op == Op::kConstant) return MakeConstant(Operand::Constant(expression.constant));
    if (op == Op::kExists) return Internal("EXISTS was not planned");
    const Signature& signature = SignatureOf(op);
    const size_t count = expression.arguments.size();
    if (count < signature.min_arguments || count > signature.max_arguments) {
      return InvalidArgument("{} cannot take {} arguments", signature.name, count);
    }

    const bool language_test = IsLanguageTest(expression);
    Nodes arguments;
    for (const Expression& argument : expression.arguments) {
      const bool unwrap = language_test && arguments.empty();
      HG_ASSIGN_OR_RETURN(arguments.emplace_back(),
                          Build(unwrap ? argument.arguments[0] : argument));
    }
    if (count > 0 && NeedsNames(expression)) {
      HG_ASSIGN_OR_RETURN(arguments.back(), Named(std::move(arguments.back())));
    }
    const bool constant = !IsVolatileOp(op) && AllConstant(arguments);
    HG_ASSIGN_OR_RETURN(NodePtr node,
                        language_test ? MakeFunction(LanguageTestKernel(op), std::move(arguments))
                                      : MakeOperator(expression, std::move(arguments)));
    if (constant) return Fold(*node);
    return node;
  }

  StatusOr<NodePtr> Named(NodePtr argument) {
    Nodes arguments;
    arguments.push_back(std::move(argument));
    const bool constant = AllConstant(arguments);
    NodePtr node = MakeFunction(NamesKernel(), std::move(arguments));
    if (constant) return Fold(*node);
    return node;
  }

  StatusOr<NodePtr> Fold(const Node& node) {
    const Batch no_columns{.rows = 1};
    Evaluation evaluation{context_, no_columns, constants_memory_};
    HG_ASSIGN_OR_RETURN(const Operand value, node.Evaluate({evaluation, 1}));
    return MakeConstant(Operand::Constant(OwnedTerm(value[0])));
  }

  const EvaluationContext& context_;
  Reservation constants_memory_;
  NodePtr root_;
};

}  // namespace
}  // namespace expr

StatusOr<std::unique_ptr<Evaluator>> Evaluator::Compile(const Expression& expression,
                                                        const EvaluationContext& context) {
  auto evaluator = std::make_unique<expr::CompiledExpression>(context);
  HG_RETURN_IF_ERROR(evaluator->Initialize(expression));
  return evaluator;
}

bool IsVolatile(const Expression& expression) {
  return expr::IsVolatileOp(expression.op) || std::ranges::any_of(expression.arguments, IsVolatile);
}

}  // namespace hopgraph
