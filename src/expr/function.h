// Functions: the nodes that evaluate all their arguments and then run a kernel over them.
#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "expr/node.h"

namespace hopgraph::expr {

// The longest string that an expression or aggregate may build.
inline constexpr size_t kMaxStringBytes = size_t{64} << 20;
Status StringTooLong();

struct Call {
  std::span<const Operand> arguments;
  size_t size;  // The rows to compute, which is 1 if all of them must give the same.
  const Rows& rows;
};

// Returns `size` values, or a constant.
using Kernel = std::function<StatusOr<Operand>(const Call&)>;

// A volatile function is computed for every row, even if its arguments are constant.
NodePtr MakeFunction(Kernel kernel, Nodes arguments, bool is_volatile = false);

// The arguments in one row.
struct Row {
  std::span<const Operand> arguments;
  size_t index;

  size_t size() const { return arguments.size(); }
  Term operator[](size_t argument) const { return arguments[argument][index]; }
};

// What a function of one row may use besides its arguments.
struct Workspace {
  TextArena& arena;     // For results, which may also share the text of arguments.
  std::string scratch;  // Empty at the start of each row.
  Status failure;       // Ends the query.

  // Appends to `scratch`. Past kMaxStringBytes it records a failure and returns false.
  bool Append(std::string_view text) {
    if (scratch.size() + text.size() > kMaxStringBytes) {
      failure = StringTooLong();
      return false;
    }
    scratch += text;
    return true;
  }
  // Appends two lower-case digits for each byte.
  void AppendHex(std::string_view bytes);
  Term String(std::string_view text) { return arena.Make(Kind::kString, text); }
  // A string with the language, or lack of one, of `model`.
  Term StringLike(Term model, std::string_view text) {
    return arena.Make(model.kind, text, model.text().annotation());
  }
};

enum class Repeats : bool { kCompute, kReuse };

// The generic path: calls `function` for each row and charges the text it makes to the budget.
// With kReuse, a row whose arguments were seen a short while ago takes the earlier result.
StatusOr<Operand> MapRows(const Call& call, absl::FunctionRef<Term(Row, Workspace&)> function,
                          Repeats repeats = Repeats::kCompute);

template <Term (*Function)(Row, Workspace&), Repeats kRepeats = Repeats::kCompute>
StatusOr<Operand> PerRow(const Call& call) {
  return MapRows(call, Function, kRepeats);
}

// One loop with a small function inlined into it. The results must have no text.
template <auto Function>
StatusOr<Operand> Inlined(const Call& call) {
  const Operand& first = call.arguments.front();
  const Operand& last = call.arguments.back();
  Column results;
  results.Reserve(call.size);
  for (size_t row = 0; row < call.size; ++row) {
    if constexpr (std::is_invocable_v<decltype(Function), Term>) {
      results.Append(Function(first[row]));
    } else {
      results.Append(Function(first[row], last[row]));
    }
  }
  return Operand(std::move(results));
}

// Each returns an empty kernel for an operator that is not of its family.
Kernel ArithmeticKernel(Op op);
Kernel DateKernel(Op op);
Kernel StringKernel(Op op);
Kernel RegexKernel(Op op);
Kernel TermKernel(Op op);

// Each returns an empty kernel unless it has a function of that IRI and number of arguments.
Kernel DqlKernel(std::string_view iri, size_t arguments);

// Resolves against `base`, which may be empty.
Kernel IriKernel(std::string base);
// Empty if there is no cast to `datatype`.
Kernel CastKernel(std::string_view datatype);
// kEqual or kLangMatches of LANG(first) and a second that is a kString, without making the tag.
Kernel LanguageTestKernel(Op op);
StatusOr<Operand> EqualityKeys(const Call& call);
// Replaces each kNode of its argument with its kName.
Kernel NamesKernel();

// Empty unless `iri` is a text, geo or vector function. Fails if a constant query is malformed.
StatusOr<Kernel> SearchKernel(std::string_view iri, const Nodes& arguments);

// The text of a literal or IRI as a kString; unbound for anything else.
Term Str(Term term, TextArena& arena);

}  // namespace hopgraph::expr
