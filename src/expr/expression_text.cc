// Expressions as SPARQL text.
#include <absl/strings/ascii.h>

#include "expr/evaluator.h"
#include "expr/signature.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

class Printer {
 public:
  explicit Printer(std::span<const std::string> variable_names) : names_(variable_names) {}

  void Print(const Expression& expression) {
    const std::span<const Expression> arguments = expression.arguments;
    const std::string_view name = expr::SignatureOf(expression.op).name;
    switch (expression.op) {
      case Op::kVariable:
        return PrintVariable(expression.variable);
      case Op::kConstant:
        return PrintConstant(expression.constant.get());
      case Op::kExists:
        text_ += "EXISTS {...}";
        return;
      case Op::kCall:
        text_ += fmt::format("<{}>", expression.constant.get().text().value());
        return PrintList(arguments, ", ");
      case Op::kIn:
        text_ += '(';
        Print(arguments[0]);
        text_ += " IN ";
        PrintList(arguments.subspan(1), ", ");
        text_ += ')';
        return;
      default:
        if (!absl::ascii_isalpha(name[0]) && arguments.size() > 1) {
          return PrintList(arguments, fmt::format(" {} ", name));
        }
        text_ += name;
        return PrintList(arguments, ", ");
    }
  }

  std::string Take() { return std::move(text_); }

 private:
  void PrintVariable(Var variable) {
    const std::string name = variable < names_.size() ? names_[variable] : "";
    if (!name.starts_with('?')) text_ += '?';
    text_ += name.empty() ? fmt::format("_{}", variable) : name;
  }

  void PrintConstant(Term term) {
    LexicalBuffer buffer;
    if (term.kind == Kind::kInteger || term.kind == Kind::kBoolean) {
      text_ += Lexical(term, buffer);
    } else {
      AppendNTriples(term, text_);
    }
  }

  void PrintList(std::span<const Expression> items, std::string_view separator) {
    text_ += '(';
    for (const Expression& item : items) {
      if (&item != items.data()) text_ += separator;
      Print(item);
    }
    text_ += ')';
  }

  const std::span<const std::string> names_;
  std::string text_;
};

}  // namespace

std::string ToString(const Expression& expression, std::span<const std::string> variable_names) {
  Printer printer(variable_names);
  printer.Print(expression);
  return printer.Take();
}

}  // namespace hopgraph
