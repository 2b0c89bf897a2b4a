// The arguments and directives of blocks and fields.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "dql/query_input.h"
#include "dql/size_limits.h"
#include "term/uid.h"

namespace hopgraph::dql {
namespace {

class ModifierReader {
 public:
  ModifierReader(QueryInput& in, Field& field) : in_(in), field_(field) {}

  void Read() {
    while (true) {
      if (in_.Take('(')) {
        while (in_.Until(')')) {
          ReadArgument();
          in_.Separator(')');
        }
      } else if (in_.Take('@')) {
        ReadDirective();
      } else {
        break;
      }
    }
    if (field_.shortest && !(seen_.contains("from") && seen_.contains("to"))) {
      in_.FailAt(field_.place, "shortest needs both from and to");
    }
  }

 private:
  bool IsRoot() const { return field_.type == Field::Type::kBlock || field_.shortest; }

  // Reads a key and its colon.
  std::string_view ReadKey() {
    place_ = in_.place();
    const std::string_view key = in_.Word("an argument's name");
    in_.Expect(':');
    return key;
  }

  void Once(std::string_view name) {
    if (!seen_.emplace(name).second) Fail(fmt::format("{} is given twice", name));
  }
  void Fail(std::string_view cause) { in_.FailAt(place_, cause); }

  // Empty for a parameter without a value, which leaves the argument out.
  template <class T>
  std::optional<T> ReadNumber(std::optional<T> (*parse)(std::string_view), std::string_view what) {
    const Place place = in_.place();
    const bool is_parameter = in_.Peek() == '$';
    const std::string text = in_.ReadValue(what);
    if (text.empty() && is_parameter) return std::nullopt;
    const std::optional<T> number = parse(text);
    if (!number) in_.FailAt(place, fmt::format("expected {}, found \"{}\"", what, Excerpt(text)));
    return number;
  }
  std::optional<int64_t> ReadInteger() { return ReadNumber(ParseSigned, "an integer"); }
  std::optional<uint64_t> ReadCount() { return ReadNumber(ParseUnsigned, "a whole number"); }

  void ReadArgument() {
    const std::string_view key = ReadKey();
    if (key == "orderasc" || key == "orderdesc") {
      ReadOrder(key == "orderdesc");
      return;
    }
    Once(key);
    if (key == "first") {
      field_.first = ReadInteger();
    } else if (key == "offset") {
      field_.offset = ReadInteger().value_or(0);
    } else if (key == "after") {
      const uint64_t uid = ReadNumber(ParseUnsigned, "a uid").value_or(0);
      if (uid != 0) field_.after = NodeOfUid(uid);
    } else if (key == "random") {
      field_.random = ReadCount();
    } else if (field_.shortest) {
      ReadPathArgument(key, *field_.shortest);
    } else if (key == "depth" && IsRoot()) {
      ReadCount();  // Dgraph accepts it on any block, to no effect.
    } else if (key == "func" && IsRoot()) {
      field_.root = ReadFunction(in_, FunctionUse::kRoot);
    } else {
      Fail(fmt::format("expected {}first, offset, after, orderasc or orderdesc, found '{}'",
                       IsRoot() ? "func, " : "", Excerpt(key)));
    }
  }

  void ReadOrder(bool descending) {
    Source source;
    if (in_.TakeCall("val")) {
      source = {.type = Source::Type::kValue, .variable = in_.ReadVariableAndClose()};
    } else if (in_.Peek() == '$') {
      source = {.type = Source::Type::kAttribute,
                .attribute = in_.FinishAttribute(in_.ReadParameter().value)};
    } else {
      source = {.type = Source::Type::kAttribute, .attribute = in_.ReadAttribute()};
    }
    for (const Order& earlier : field_.order) {
      if (earlier.source.type == Source::Type::kValue || source.type == Source::Type::kValue) {
        Fail("a sort by val() cannot have other keys");
      } else if (earlier.source.attribute.name == source.attribute.name &&
                 earlier.source.attribute.languages == source.attribute.languages) {
        Fail(fmt::format("the sort goes by {} twice", Excerpt(source.attribute.name)));
      }
    }
    const std::vector<std::string>& languages = source.attribute.languages;
    if (languages.size() > 1 || std::ranges::count(languages, "*") > 0) {
      Fail("a sort goes by one language, not a list or @*");
    }
    if (field_.order.size() == kMaxSortKeys) {
      Fail(fmt::format("a sort has more keys than the limit of {}", kMaxSortKeys));
    }
    in_.Charge(sizeof(Order));
    field_.order.push_back({std::move(source), descending});
  }

  void ReadPathArgument(std::string_view key, ShortestPath& path) {
    if (key == "from") {
      path.from = ReadPathEnd();
    } else if (key == "to") {
      path.to = ReadPathEnd();
    } else if (key == "numpaths") {
      path.paths = std::max<uint64_t>(ReadCount().value_or(1), 1);
    } else if (key == "depth") {
      path.depth = ReadCount();
    } else if (key == "minweight") {
      path.min_weight = ReadNumber(ParseFinite, "a number");
    } else if (key == "maxweight") {
      path.max_weight = ReadNumber(ParseFinite, "a number");
    } else if (key == "maxfrontiersize") {
      ReadCount();  // Accepted, but it bounds nothing.
    } else {
      Fail(fmt::format(
          "expected from, to, numpaths, depth, minweight, maxweight or maxfrontiersize, found '{}'",
          Excerpt(key)));
    }
  }

  Argument ReadPathEnd() {
    if (in_.PeekPastWord() == '(') {
      Function function = ReadFunction(in_, FunctionUse::kRoot);
      if (function.name == "uid" && function.arguments.size() == 1) return function.arguments[0];
    } else if (std::string uid = in_.ReadValue("a uid"); ParseUid(uid)) {
      return {Argument::Type::kText, std::move(uid)};
    }
    Fail("a path's end is one uid, or uid(variable)");
    return {};
  }

  void ReadDirective() {
    place_ = in_.place();
    if (in_.TakeKeyword("filter")) {
      Once("@filter");
      in_.Expect('(');
      if (in_.Peek() != ')') field_.filter = ReadCondition(in_, FunctionUse::kFilter);
      in_.Expect(')');
    } else if (in_.TakeKeyword("facets")) {
      if (IsRoot()) Fail("@facets belongs on a predicate, not on a block");
      ReadFacets();
    } else if (in_.TakeKeyword("cascade")) {
      ReadCascade();
    } else if (in_.TakeKeyword("normalize")) {
      field_.normalize = true;
    } else if (in_.TakeKeyword("ignorereflex")) {
      if (!IsRoot()) Fail("@ignorereflex belongs on a block, not on a predicate");
      field_.ignore_reflex = true;
    } else if (in_.TakeKeyword("groupby")) {
      Once("@groupby");
      ReadGroupBy();
    } else if (in_.TakeKeyword("recurse")) {
      Once("@recurse");
      if (!IsRoot()) Fail("@recurse belongs on a block, not on a predicate");
      ReadRecurse();
    } else {
      in_.FailExpecting("filter, facets, cascade, normalize, groupby, recurse or ignorereflex");
    }
  }

  void ReadCascade() {
    std::vector<std::string>& names = field_.cascade.emplace();
    if (!in_.Take('(')) return;
    while (in_.Until(')')) {
      names.push_back(in_.ReadValue("a predicate"));
      in_.Charge(sizeof(std::string));
      in_.Separator(')');
    }
    if (std::ranges::count(names, "__all__") > 0) names.clear();
  }

  void ReadGroupBy() {
    std::vector<GroupKey>& keys = field_.group_by.emplace();
    in_.Expect('(');
    while (in_.Until(')')) {
      GroupKey& key = keys.emplace_back();
      if (in_.PeekPastWord() == ':') key.alias = ReadKey();
      key.attribute = in_.ReadAttribute();
      in_.Charge(sizeof(GroupKey) + key.alias.size());
      in_.Separator(')');
    }
    if (keys.empty()) Fail("@groupby needs a predicate");
  }

  void ReadRecurse() {
    Recurse& recurse = field_.recurse.emplace();
    if (!in_.Take('(')) return;
    while (in_.Until(')')) {
      const std::string_view key = ReadKey();
      if (EqualsIgnoringCase(key, "depth")) {
        recurse.depth = ReadCount();
        if (recurse.depth == 0) recurse.depth.reset();
      } else if (EqualsIgnoringCase(key, "loop")) {
        const std::string value = absl::AsciiStrToLower(in_.ReadValue("true or false"));
        recurse.loop = value == "true" || value == "t" || value == "1";
        if (!recurse.loop && value != "false" && value != "f" && value != "0") {
          Fail("loop is true or false");
        }
      } else {
        Fail(fmt::format("expected depth or loop, found '{}'", Excerpt(key)));
      }
      in_.Separator(')');
    }
    if (recurse.loop && !recurse.depth) Fail("@recurse needs a depth above 0 when loop is true");
  }

  void ReadFacets() {
    const bool has_list = in_.Take('(');
    if (has_list && (in_.PeekPastWord() == '(' || EqualsIgnoringCase(in_.PeekWord(), "not"))) {
      Once("a filter in @facets");
      field_.facet_filter = ReadCondition(in_, FunctionUse::kFacetFilter);
      in_.Expect(')');
      return;
    }
    Once("@facets");
    field_.all_facets = !has_list;
    while (has_list && in_.Until(')')) {
      AddFacet(ReadFacet());
      in_.Separator(')');
    }
  }

  // [orderasc: | orderdesc: | alias:] [variable as] key
  FacetRequest ReadFacet() {
    FacetRequest facet;
    place_ = in_.place();
    facet.key = in_.Name("a facet's key");
    while (true) {
      if (in_.Take(':')) {
        if (facet.key == "orderasc" || facet.key == "orderdesc") {
          if (facet.descending) Fail("a facet has one direction");
          facet.descending = facet.key == "orderdesc";
        } else {
          if (!facet.alias.empty()) Fail("a facet has one alias");
          facet.alias = facet.key;
        }
      } else if (facet.variable.empty() && in_.TakeKeyword("as")) {
        facet.variable = facet.key;
      } else {
        return facet;
      }
      facet.key = in_.Name("a facet's key");
    }
  }

  // Mentions of one key merge, as in @facets(orderasc: since, s as since).
  void AddFacet(FacetRequest facet) {
    in_.Charge(sizeof(FacetRequest) + facet.key.size() + facet.alias.size() +
               facet.variable.size());
    const auto same = std::ranges::find(field_.facets, facet.key, &FacetRequest::key);
    if (same == field_.facets.end()) {
      if (field_.facets.size() == kMaxFacetKeys) {
        Fail(fmt::format("@facets has more keys than the limit of {}", kMaxFacetKeys));
      }
      field_.facets.push_back(std::move(facet));
      return;
    }
    if ((facet.descending && same->descending) ||
        (!facet.variable.empty() && !same->variable.empty())) {
      Fail(fmt::format("the facet {} has a second direction or variable", Excerpt(facet.key)));
    }
    if (!facet.alias.empty()) same->alias = std::move(facet.alias);
    if (!facet.variable.empty()) same->variable = std::move(facet.variable);
    if (facet.descending) {
      // Sort keys count in the order in which they are written.
      same->descending = facet.descending;
      std::rotate(same, same + 1, field_.facets.end());
    }
  }

  QueryInput& in_;
  Field& field_;
  Place place_;  // Of the argument or directive being read.
  std::set<std::string_view> seen_;
};

}  // namespace

void ReadModifiers(QueryInput& in, Field& field) { ModifierReader(in, field).Read(); }

}  // namespace hopgraph::dql
