// Functions, and the conditions that are made of them.
#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.h"
#include "dql/query_input.h"

namespace hopgraph::dql {
namespace {

// What follows a function's source.
enum class Shape : uint8_t { kComparison, kText, kRegex, kGeo, kVector, kUids, kType };

struct Signature {
  std::string_view name;
  Shape shape;
  size_t fewest;
  size_t most;
  std::string_view usage;
  bool on_facets = false;
};

constexpr size_t kAnyNumber = std::numeric_limits<size_t>::max();
constexpr auto kSignatures = std::to_array<Signature>({
    {"eq", Shape::kComparison, 1, kAnyNumber, "predicate, value or [values]", true},
    {"le", Shape::kComparison, 1, 1, "predicate, value", true},
    {"lt", Shape::kComparison, 1, 1, "predicate, value", true},
    {"ge", Shape::kComparison, 1, 1, "predicate, value", true},
    {"gt", Shape::kComparison, 1, 1, "predicate, value", true},
    {"between", Shape::kComparison, 2, 2, "predicate, lowest, highest"},
    {"has", Shape::kText, 0, 0, "predicate"},
    {"anyofterms", Shape::kText, 1, 1, "predicate, \"terms\"", true},
    {"allofterms", Shape::kText, 1, 1, "predicate, \"terms\"", true},
    {"anyoftext", Shape::kText, 1, 1, "predicate, \"text\""},
    {"alloftext", Shape::kText, 1, 1, "predicate, \"text\""},
    {"ngram", Shape::kText, 1, 1, "predicate, \"text\""},
    {"match", Shape::kText, 2, 2, "predicate, \"text\", distance"},
    {"regexp", Shape::kRegex, 1, 1, "predicate, /pattern/"},
    {"near", Shape::kGeo, 2, 2, "predicate, [longitude, latitude], metres"},
    {"within", Shape::kGeo, 1, 1, "predicate, polygon"},
    {"contains", Shape::kGeo, 1, 1, "predicate, point or polygon"},
    {"intersects", Shape::kGeo, 1, 1, "predicate, polygon"},
    {"similar_to", Shape::kVector, 2, 2, "predicate, count, vector"},
    {"uid_in", Shape::kUids, 0, kAnyNumber, "predicate, uid or [uids]"},
    {"uid", Shape::kUids, 0, kAnyNumber, "uids or variables"},
    {"type", Shape::kType, 1, 1, "name"},
});

// The offset of the slash that ends the pattern at the start of `text`, or npos.
size_t FindClosingSlash(std::string_view text) {
  for (size_t at = 1; at < text.size() && text[at] != '\n' && text[at] != '\r'; ++at) {
    if (text[at] == '/') return at;
    if (text[at] == '\\' && text.substr(at + 1, 1).find_first_of("\r\n") != 0) ++at;
  }
  return std::string_view::npos;
}

class FunctionReader {
 public:
  FunctionReader(QueryInput& in, FunctionUse use) : in_(in), use_(use) {}

  Function Read() && {
    function_.place = in_.place();
    in_.Charge(sizeof(Condition));
    const std::string_view name = in_.PeekWord();
    signature_ = std::ranges::find_if(
        kSignatures, [&](const Signature& known) { return EqualsIgnoringCase(known.name, name); });
    if (signature_ == kSignatures.end()) {
      in_.FailExpecting("a function such as eq, has or uid");
      return {};
    }
    function_.name = signature_->name;
    in_.Advance(name.size());
    in_.Expect('(');
    if (function_.name != "uid" && function_.name != "type") {
      ReadSource();
      if (function_.name == "uid_in" && in_.Peek() == ')') FailUsage();
      in_.Separator(')');
    }
    while (in_.Until(')')) {
      ReadArgument();
      in_.Separator(')');
    }
    if (in_.ok()) CheckSource();
    if (in_.ok()) CheckArguments();
    return std::move(function_);
  }

 private:
  void ReadSource() {
    Source& source = function_.source;
    if (in_.TakeCall("val")) {
      source = {.type = Source::Type::kValue, .variable = in_.ReadVariableAndClose()};
    } else if (in_.TakeCall("len")) {
      source = {.type = Source::Type::kLength, .variable = in_.ReadVariableAndClose()};
    } else if (in_.TakeCall("count")) {
      source = {.type = Source::Type::kCount, .attribute = in_.ReadAttribute()};
      in_.Expect(')');
    } else if (in_.Peek() == '$') {
      source = {.type = Source::Type::kAttribute,
                .attribute = in_.FinishAttribute(in_.ReadParameter().value)};
    } else {
      source = {.type = Source::Type::kAttribute, .attribute = in_.ReadAttribute()};
    }
  }

  void Add(Argument::Type type, std::string text) {
    in_.Charge(sizeof(Argument));
    function_.arguments.push_back({type, std::move(text)});
  }

  void ReadArgument() {
    const Shape shape = signature_->shape;
    if (shape == Shape::kRegex) {
      ReadRegex();
    } else if (shape == Shape::kVector && !in_.PeekWord().empty() && in_.PeekPastWord() == ':') {
      ReadOption();
    } else if (in_.Peek() == '[' && (shape == Shape::kGeo || shape == Shape::kVector)) {
      std::string json;
      AppendNumbers(json);
      Add(Argument::Type::kText, std::move(json));
    } else if (in_.Take('[')) {
      while (in_.Until(']')) {
        ReadItem();
        in_.Separator(']');
      }
    } else {
      ReadItem();
    }
  }

  void ReadItem() {
    if (signature_->shape == Shape::kUids) {
      ReadUids();
    } else if (in_.TakeCall("val")) {
      Add(Argument::Type::kValue, in_.ReadVariableAndClose());
    } else {
      Add(Argument::Type::kText, in_.ReadValue("a value"));
    }
  }

  void ReadUids() {
    if (function_.name == "uid_in" && in_.TakeCall("uid")) {
      do {
        ReadUidsOrVariable();
      } while (in_.Take(','));
      in_.Expect(')');
    } else if (function_.name == "uid_in") {
      ReadUidList();
    } else {
      ReadUidsOrVariable();
    }
  }

  void ReadUidsOrVariable() {
    const std::string_view word = in_.PeekWord();
    if (word.empty() || absl::ascii_isdigit(word[0]) || word[0] == '-') {
      ReadUidList();
    } else {
      Add(Argument::Type::kVariable, in_.ReadVariable());
    }
  }

  // One uid, or a string that lists them. No node has the uid 0, so it is left out.
  void ReadUidList() {
    const Place place = in_.place();
    const std::string value = in_.ReadValue("a uid");
    std::string_view list = TrimSpace(value);
    if (list.starts_with('[') && list.ends_with(']')) {
      list = TrimSpace(list.substr(1, list.size() - 2));
      if (list.empty()) return;
    }
    for (size_t start = 0; start <= list.size() && in_.ok();) {
      const size_t end = std::min(list.find(',', start), list.size());
      std::string_view item = TrimSpace(list.substr(start, end - start));
      if (item.size() > 2 && item.starts_with('"') && item.ends_with('"')) {
        item = item.substr(1, item.size() - 2);
      }
      const std::optional<uint64_t> uid = ParseUnsigned(item);
      if (!uid) {
        in_.FailAt(place, fmt::format("expected a uid such as 0x1f, found \"{}\"", Excerpt(item)));
      } else if (*uid != 0) {
        Add(Argument::Type::kText, std::string(item));
      }
      start = end + 1;
    }
  }

  // Nested lists of numbers, as JSON.
  void AppendNumbers(std::string& json) {
    const Scanner::Level level(in_);
    if (!in_.Take('[')) {
      const Place place = in_.place();
      const std::optional<double> number = ParseFinite(in_.ReadValue("a number or '['"));
      if (!number) in_.FailAt(place, "expected a number or '['");
      json += fmt::format("{}", number.value_or(0));
      return;
    }
    json += '[';
    while (in_.Until(']')) {
      if (json.back() != '[') json += ',';
      AppendNumbers(json);
      in_.Separator(']');
    }
    json += ']';
  }

  void ReadOption() {
    const Place place = in_.place();
    std::string key(in_.Word("an option"));
    in_.Expect(':');
    std::string value = in_.ReadValue("a number");
    if (key != "ef" && key != "distance_threshold") {
      in_.FailAt(place, "the options of similar_to are ef and distance_threshold");
    } else if (key == "ef" ? ParseSigned(value).value_or(0) <= 0
                           : ParseFinite(value).value_or(-1) < 0) {
      in_.FailAt(place, fmt::format("{} cannot be \"{}\"", key, Excerpt(value)));
    }
    for (const auto& option : function_.options) {
      if (option.first == key) in_.FailAt(place, fmt::format("{} is given twice", key));
    }
    function_.options.emplace_back(std::move(key), std::move(value));
  }

  void ReadRegex() {
    const Place place = in_.place();
    std::string_view text;
    size_t slash = std::string_view::npos;
    if (in_.Peek() == '$') {
      text = in_.ReadParameter().value;
      slash = text.rfind('/');
    } else if (in_.Peek() == '/') {
      text = in_.rest();
      slash = FindClosingSlash(text);
      if (slash != std::string_view::npos) {
        size_t end = slash + 1;
        while (end < text.size() && absl::ascii_isalpha(text[end])) ++end;
        text = in_.Advance(end);
        in_.Charge(end);
      }
    }
    if (!text.starts_with('/') || slash == 0 || slash == std::string_view::npos) {
      in_.FailAt(place, "expected a regular expression between slashes, such as /^Ste/i");
      return;
    }
    const std::string_view flags = text.substr(slash + 1);
    if (!flags.empty() && flags != "i") {
      in_.FailAt(place, "the only flag that a regular expression takes is i");
      return;
    }
    std::string pattern =
        fmt::format("{}{}", flags.empty() ? "" : "(?i)", text.substr(1, slash - 1));
    if (const RE2 compiled(pattern, RE2::Quiet); !compiled.ok()) {
      in_.FailAt(place, fmt::format("bad regular expression: {}", Excerpt(compiled.error())));
    }
    Add(Argument::Type::kRegex, std::move(pattern));
  }

  void Fail(std::string_view cause) { in_.FailAt(function_.place, cause); }
  void FailUsage() { Fail(fmt::format("expected {}({})", function_.name, signature_->usage)); }

  void CheckSource() {
    const Source& source = function_.source;
    const bool derived =
        source.type != Source::Type::kNone && source.type != Source::Type::kAttribute;
    const std::vector<std::string>& languages = source.attribute.languages;
    if (use_ == FunctionUse::kFacetFilter) {
      if (!signature_->on_facets || derived) {
        Fail("a facet can be tested with eq, le, lt, ge, gt, anyofterms or allofterms");
      }
    } else if (source.attribute.name == "uid") {
      Fail(fmt::format("uid is not a predicate, so {} cannot test it; use uid(...)",
                       function_.name));
    } else if (derived && signature_->shape != Shape::kComparison) {
      FailUsage();
    } else if (use_ == FunctionUse::kRoot && source.type == Source::Type::kLength) {
      Fail("len() can stand only in @filter and @if");
    } else if (use_ == FunctionUse::kRoot && function_.name == "uid_in") {
      Fail("uid_in can stand only in @filter");
    } else if (languages.size() > 1 || (languages.size() == 1 && languages[0] == "*")) {
      Fail("a function takes one language, not a list or @*");
    }
  }

  void CheckArguments() {
    const std::vector<Argument>& arguments = function_.arguments;
    if (arguments.size() < signature_->fewest || arguments.size() > signature_->most) {
      FailUsage();
      return;
    }
    const auto is_text = [](const Argument& item) { return item.type == Argument::Type::kText; };
    const Source::Type source = function_.source.type;
    if (source == Source::Type::kCount || source == Source::Type::kLength) {
      for (const Argument& argument : arguments) {
        if (is_text(argument) && !ParseSigned(argument.text)) {
          Fail(fmt::format("a count is compared with an integer, not \"{}\"",
                           Excerpt(argument.text)));
        }
      }
    }
    if (!std::ranges::all_of(arguments, is_text)) return;
    if (function_.name == "near" && ParseFinite(arguments[1].text).value_or(-1) < 0) {
      Fail("the distance of near is a number of metres, and not negative");
    } else if (function_.name == "match" && ParseSigned(arguments[1].text).value_or(-1) < 0) {
      Fail("the distance of match is a whole number of edits, and not negative");
    } else if (function_.name == "similar_to" && ParseSigned(arguments[0].text).value_or(0) <= 0) {
      Fail("the count of similar_to is a whole number above 0");
    }
  }

  QueryInput& in_;
  const FunctionUse use_;
  const Signature* signature_ = nullptr;
  Function function_;
};

Condition ReadNegation(QueryInput& in, FunctionUse use) {
  const Scanner::Level level(in);
  if (in.TakeKeyword("not")) {
    in.Charge(sizeof(Condition));
    Condition negation{.type = Condition::Type::kNot};
    negation.parts.push_back(ReadNegation(in, use));
    return negation;
  }
  if (!in.Take('(')) return {.function = ReadFunction(in, use)};
  Condition inner = ReadCondition(in, use);
  in.Expect(')');
  return inner;
}

// An `or` of `and`s, or an `and` of negations.
Condition ReadJoined(QueryInput& in, FunctionUse use, Condition::Type type) {
  const bool is_or = type == Condition::Type::kOr;
  Condition joined{.type = type};
  do {
    joined.parts.push_back(is_or ? ReadJoined(in, use, Condition::Type::kAnd)
                                 : ReadNegation(in, use));
  } while (in.TakeKeyword(is_or ? "or" : "and"));
  if (joined.parts.size() == 1) return std::move(joined.parts[0]);
  return joined;
}

}  // namespace

Function ReadFunction(QueryInput& in, FunctionUse use) { return FunctionReader(in, use).Read(); }

Condition ReadCondition(QueryInput& in, FunctionUse use) {
  return ReadJoined(in, use, Condition::Type::kOr);
}

Condition ReadIf(QueryInput& in) {
  in.Expect('@');
  if (!in.TakeCall("if")) in.FailExpecting("if(...)");
  Condition condition = ReadCondition(in, FunctionUse::kFilter);
  in.Expect(')');
  return condition;
}

StatusOr<Condition> ParseCondition(std::string_view text) {
  QueryInput in(text);
  Condition condition = ReadIf(in);
  in.ExpectEnd();
  HG_RETURN_IF_ERROR(in.status());
  return condition;
}

}  // namespace hopgraph::dql
