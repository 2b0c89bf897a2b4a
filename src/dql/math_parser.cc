// The expressions of math(...).
#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "dql/query_input.h"
#include "dql/size_limits.h"
#include "formats/lexical.h"

namespace hopgraph::dql {
namespace {

struct Infix {
  std::string_view symbol;
  int precedence;
};

// As in Dgraph, only * and / bind equally: a % b * c is a % (b * c), and a + b - c is a + (b - c).
// A symbol stands before those that it begins with.
constexpr auto kInfixes = std::to_array<Infix>({
    {"dot", 11},
    {"/", 10},
    {"*", 10},
    {"%", 9},
    {"-", 8},
    {"+", 7},
    {"<=", 4},
    {">=", 3},
    {"<", 6},
    {">", 5},
    {"==", 2},
    {"!=", 1},
});

struct MathFunction {
  std::string_view name;
  size_t operands;
};

constexpr auto kMathFunctions = std::to_array<MathFunction>({
    {"floor", 1},
    {"ceil", 1},
    {"ln", 1},
    {"exp", 1},
    {"sqrt", 1},
    {"since", 1},
    {"min", 2},
    {"max", 2},
    {"pow", 2},
    {"logbase", 2},
    {"dot", 2},
    {"cond", 3},
});

const MathFunction* FindMathFunction(std::string_view name) {
  const auto* found = std::ranges::find_if(kMathFunctions, [&](const MathFunction& known) {
    return EqualsIgnoringCase(known.name, name);
  });
  return found == kMathFunctions.end() ? nullptr : found;
}

// An expression with the height of its tree, which a long chain of operators raises too.
struct Subtree {
  Math math;
  size_t height = 1;
};

class MathReader {
 public:
  explicit MathReader(QueryInput& in) : in_(in) {}

  // Takes the operators that bind tighter than `above`.
  Subtree ReadExpression(int above = 0) {
    Subtree left = ReadOperand();
    for (const Infix* infix = PeekInfix(); infix != nullptr && infix->precedence > above;
         infix = PeekInfix()) {
      in_.Advance(infix->symbol.size());
      Subtree parent = Operator(infix->symbol);
      Adopt(parent, std::move(left));
      Adopt(parent, ReadExpression(infix->precedence));
      left = std::move(parent);
    }
    return left;
  }

 private:
  // Here "-" subtracts, so it ends a word.
  std::string_view PeekIdentifier() const {
    const std::string_view word = in_.PeekWord();
    return word.substr(0, word.find('-'));
  }

  const Infix* PeekInfix() const {
    const auto* found = std::ranges::find_if(kInfixes, [&](const Infix& infix) {
      return infix.symbol == "dot" ? EqualsIgnoringCase(PeekIdentifier(), infix.symbol)
                                   : in_.rest().starts_with(infix.symbol);
    });
    return found == kInfixes.end() ? nullptr : found;
  }

  Subtree Leaf(Math::Type type, std::string_view text) {
    in_.Charge(sizeof(Math) + text.size());
    return {{.type = type, .text = std::string(text)}};
  }
  Subtree Operator(std::string_view name) { return Leaf(Math::Type::kOperator, name); }

  void Adopt(Subtree& parent, Subtree child) {
    parent.height = std::max(parent.height, child.height + 1);
    parent.math.operands.push_back(std::move(child.math));
    if (parent.height > kMaxDepth) in_.FailTooDeep();
  }

  Subtree Number(std::string_view text) {
    if (const std::optional<int64_t> integer = ParseSigned(text)) {
      return Leaf(Math::Type::kInteger, std::to_string(*integer));
    }
    if (!ParseFinite(text)) in_.Fail(fmt::format("\"{}\" is not a number", Excerpt(text)));
    return Leaf(Math::Type::kFloat, text);
  }

  Subtree ReadOperand() {
    const Scanner::Level level(in_);
    if (in_.Take('(')) {
      Subtree inner = ReadExpression();
      in_.Expect(')');
      return inner;
    }
    if (in_.Take('-')) {
      Subtree negation = Operator("u-");
      Adopt(negation, ReadOperand());
      return negation;
    }
    if (in_.Peek() == '$') return ReadParameter();
    if (in_.Peek() == '"') return Leaf(Math::Type::kString, in_.Quoted());
    const std::string_view word = PeekIdentifier();
    if (word.empty()) {
      in_.FailExpecting("a number, a variable or a function");
      return {};
    }
    // A variable may begin with a digit, and a number may have a sign in its exponent.
    if (const size_t size = ScanNumber(in_.rest()).size; size >= word.size()) {
      return Number(in_.Advance(size));
    }
    if (ParseSigned(word) || (absl::ascii_isdigit(word[0]) && ParseFinite(word))) {
      return Number(in_.Advance(word.size()));
    }
    const Place place = in_.place();
    in_.Advance(word.size());
    if (in_.Take('(')) return ReadCall(word, place);
    // A function of one operand needs no parentheses.
    const MathFunction* function = FindMathFunction(word);
    if (function == nullptr || function->operands != 1 || PeekIdentifier().empty() ||
        PeekInfix() != nullptr) {
      return Leaf(Math::Type::kVariable, word);
    }
    Subtree call = Operator(function->name);
    Adopt(call, ReadOperand());
    return call;
  }

  Subtree ReadParameter() {
    const QueryInput::Parameter& parameter = in_.ReadParameter();
    switch (parameter.type) {
      case QueryInput::ParameterType::kVector:
        return Leaf(Math::Type::kVector, parameter.value);
      case QueryInput::ParameterType::kInt:
        return Number(parameter.value);
      case QueryInput::ParameterType::kFloat:
        Number(parameter.value);
        return Leaf(Math::Type::kFloat, parameter.value);
      default:
        return Leaf(Math::Type::kString, parameter.value);
    }
  }

  Subtree ReadCall(std::string_view name, Place place) {
    if (EqualsIgnoringCase(name, "val"))
      return Leaf(Math::Type::kVariable, in_.ReadVariableAndClose());
    const MathFunction* function = FindMathFunction(name);
    if (function == nullptr) {
      in_.FailAt(place, fmt::format("math has no function '{}'", Excerpt(name)));
      return {};
    }
    Subtree call = Operator(function->name);
    while (in_.Until(')')) {
      Adopt(call, ReadExpression());
      in_.Separator(')');
    }
    if (call.math.operands.size() != function->operands) {
      in_.FailAt(place, fmt::format("{} takes {} operand(s), not {}", function->name,
                                    function->operands, call.math.operands.size()));
    }
    return call;
  }

  QueryInput& in_;
};

}  // namespace

Math ReadMath(QueryInput& in) { return MathReader(in).ReadExpression().math; }

}  // namespace hopgraph::dql
