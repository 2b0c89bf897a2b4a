#include "ask/step_token.h"

#include <absl/strings/escaping.h>

#include <array>

#include "sparql/parameters.h"
#include "term/literal.h"

namespace hopgraph::ask {

// In base 64, these with a space between: the direction, the predicate, the form of the value, its
// language or datatype, and its text. Only the last can have spaces of its own.
std::string Encode(const StepToken& step) {
  const Term value = step.value.get();
  std::string_view form;
  std::string_view annotation;
  if (value.kind == Kind::kName) {
    form = "<";
  } else if (value.kind == Kind::kLangString) {
    form = "@";
    annotation = value.text().annotation();
  } else if (value.bound()) {
    form = "^";
    annotation = value.kind == Kind::kString ? "" : Datatype(value);
  }
  LexicalBuffer buffer;
  return absl::WebSafeBase64Escape(fmt::format("{} {} {} {} {}", step.forward ? '+' : '-',
                                               step.predicate, form, annotation,
                                               value.bound() ? Lexical(value, buffer) : ""));
}

StatusOr<StepToken> DecodeStep(std::string_view token) {
  const auto malformed = [] {
    return InvalidArgument("a step or a sort must be a token from an earlier answer");
  };
  std::string decoded;
  if (!absl::WebSafeBase64Unescape({token.data(), token.size()}, &decoded)) return malformed();
  std::string_view text = decoded;
  std::array<std::string_view, 4> fields;
  for (std::string_view& field : fields) {
    const size_t end = text.find(' ');
    if (end == std::string_view::npos) return malformed();
    field = text.substr(0, end);
    text.remove_prefix(end + 1);
  }
  const auto [direction, predicate, form, annotation] = fields;
  StepToken step{.predicate = std::string(predicate), .forward = direction == "+"};
  TextArena arena;
  if (form == "<") step.value = OwnedTerm::Name(text);
  if (form == "@") step.value = {Kind::kLangString, text, annotation};
  if (form == "^") step.value = OwnedTerm(MakeLiteral(text, annotation, arena));
  Column terms;
  terms.AppendCopy(step.value.get());
  terms.AppendCopy(OwnedTerm::Name(predicate).get());
  if (Encode(step) != token || !sparql::CheckParameters({{"step", terms}}).ok()) return malformed();
  return step;
}

}  // namespace hopgraph::ask
