#include "plan_text.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <array>
#include <map>

#include "term/literal.h"

namespace hopgraph::sparql {
namespace {

class Printer {
 public:
  explicit Printer(const Query& query) : query_(query) {}

  template <class T>
  std::string Of(const std::vector<T>& items) const {
    std::string text;
    for (const T& item : items) text += (text.empty() ? "" : " ") + Of(item);
    return text;
  }
  template <class... T>
  std::string Of(const std::variant<T...>& value) const {
    return std::visit([&](const auto& held) { return Of(held); }, value);
  }

  std::string Of(Var variable) const { return "?" + query_.variable_names.at(variable); }
  static std::string Of(const OwnedTerm& term) {
    if (term.kind() == Kind::kInteger) return std::to_string(term.get().signed_value());
    return absl::StrReplaceAll(ToString(term.get()), {{"<http://e/", ":"}, {">", ""}});
  }
  std::string Of(const GraphScope& graph) const {
    const std::string name = graph.type == GraphScope::Type::kNamed ? " " + Of(graph.name) : "";
    return name + (graph.among ? " of(" + Of(*graph.among) + ")" : "");
  }
  std::string Of(const Path& path) const {
    constexpr std::array kNames = {"", "!", "^", "/", "|", "?", "*", "+"};
    if (path.type == Path::Type::kLink) return Of(path.predicates);
    return fmt::format("{}({}{})", kNames.at(static_cast<int>(path.type)), Of(path.predicates),
                       Of(path.parts));
  }
  std::string Of(const Expression& e) const {
    static const std::map<Op, std::string> kNames = {
        {Op::kAnd, "and"},    {Op::kOr, "or"},      {Op::kNot, "not"},        {Op::kLess, "<"},
        {Op::kGreater, ">"},  {Op::kIn, "in"},      {Op::kAdd, "+"},          {Op::kSubtract, "-"},
        {Op::kMultiply, "*"}, {Op::kNegate, "neg"}, {Op::kBound, "bound"},    {Op::kIf, "if"},
        {Op::kStr, "str"},    {Op::kCall, "call"},  {Op::kBlankNode, "bnode"}};
    if (e.op == Op::kVariable) return Of(e.variable);
    if (e.op == Op::kConstant) return Of(e.constant);
    if (e.op == Op::kExists) return "exists" + Of(*e.pattern);
    return fmt::format("{}({})", kNames.at(e.op), Of(e.arguments));
  }
  std::string Of(const Aggregate& a) const {
    constexpr std::array kNames = {"count", "sum", "avg", "min", "max", "sample", "concat"};
    return fmt::format("{}={}({}{})", Of(a.result), kNames.at(static_cast<int>(a.op)),
                       a.distinct ? "distinct " : "", Of(a.arguments));
  }
  std::string Of(const SortKey& key) const {
    return (key.descending ? "-" : "") + Of(key.variable);
  }
  std::string Of(const Relation& relation) const { return "{" + Of(relation.clauses) + "}"; }

  std::string Of(const TriplePattern& c) const {
    return fmt::format("[{} {} {}{}]", Of(c.subject), Of(c.predicate), Of(c.object), Of(c.graph));
  }
  std::string Of(const PathPattern& c) const {
    return fmt::format("[{} {} {}{}]", Of(c.subject), Of(c.path), Of(c.object), Of(c.graph));
  }
  std::string Of(const NamedGraphs& c) const { return "graphs(" + Of(c.graph).substr(1) + ")"; }
  std::string Of(const Values& c) const {
    return fmt::format("values({} x{})", Of(c.variables), c.rows);
  }
  std::string Of(const Join& c) const { return Of(c.right); }
  std::string Of(const Union& c) const { return "union(" + Of(c.branches) + ")"; }
  std::string Of(const Service& c) const { return "service(" + Of(c.variables) + ")"; }
  std::string Of(const Optional& c) const { return "optional" + Of(c.right) + Of(c.conditions); }
  std::string Of(const Minus& c) const { return "minus" + Of(c.right) + Of(c.ignored); }
  std::string Of(const Filter& c) const { return "filter:" + Of(c.condition); }
  std::string Of(const Bind& c) const { return Of(c.variable) + "=" + Of(c.value); }
  std::string Of(const Group& c) const {
    return fmt::format("group({}; {})", Of(c.keys), Of(c.aggregates));
  }
  std::string Of(const Invoke& c) const {
    return fmt::format("invoke({} {}; {})", c.algorithm, Of(c.arguments), Of(c.results));
  }
  std::string Of(const Project& c) const { return "project(" + Of(c.variables) + ")"; }
  static std::string Of(const Distinct& /*clause*/) { return "distinct"; }
  std::string Of(const Sort& c) const { return "sort(" + Of(c.keys) + ")"; }
  std::string Of(const Slice& c) const {
    return fmt::format("slice({} {}){}", c.offset, c.limit ? std::to_string(*c.limit) : "all",
                       Of(c.partition));
  }

 private:
  const Query& query_;
};

}  // namespace

std::string PlanText(const Query& query) { return Printer(query).Of(query.relation.clauses); }

}  // namespace hopgraph::sparql
