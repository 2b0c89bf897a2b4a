// The Cray Graph Engine's CONSTRUCT … WHERE … INVOKE … PRODUCING.
#include <algorithm>
#include <utility>

#include "sparql/query_parser.h"
#include "sparql/triples_parser.h"

namespace hopgraph::sparql {
namespace {

// Turns triples into the statements of an Invoke, for TriplesParser.
class GraphTemplate {
 public:
  using Node = Operand;
  static constexpr bool kAllowsPaths = false;
  static constexpr bool kAllowsWeights = true;

  GraphTemplate(TermReader& in, QueryParser& parser, Invoke& call)
      : in_(in), parser_(parser), call_(call) {}

  static Node Constant(Term term) { return OwnedTerm(term); }
  static Node Link(Term predicate) { return Constant(predicate); }
  Node Variable() {
    const Var variable = parser_.ReadVariable();
    if (std::ranges::count(variables_, variable) == 0) variables_.push_back(variable);
    return variable;
  }
  Node Labelled(std::string_view /*label*/) { return Anonymous(); }
  Node Anonymous() {
    in_.Fail("the graph of INVOKE cannot have new blank nodes; bind a variable to BNODE()");
    return {};
  }
  Node ReadVerb() {
    if (in_.At(TokenType::kVariable)) return Variable();
    return Constant(in_.AtTypeKeyword() ? in_.ReadPredicate() : in_.ReadConstant());
  }
  void Add(const Node& subject, const Node& verb, const Node& object) {
    parser_.CountElements();
    call_.statements.push_back({subject, verb, object});
  }

  const std::vector<Var>& variables() const { return variables_; }

 private:
  TermReader& in_;
  QueryParser& parser_;
  Invoke& call_;
  std::vector<Var> variables_;
};

void ParseInvocation(TermReader& in, Invoke& call) {
  in.Expect("INVOKE");
  if (!in.AtIri()) return in.FailExpecting("the IRI of an algorithm");
  const Term name = in.ReadIri();
  if (!in.status().ok()) return;
  call.algorithm = name.text().value();
  if (!in.Accept("(") || in.Accept(")")) return;
  do {
    if (!in.AtConstant()) in.FailExpecting("a constant, such as a number or an IRI");
    call.arguments.emplace_back(in.ReadConstant());
    in.Charge(sizeof(OwnedTerm));
  } while (in.Accept(","));
  in.Expect(")");
}

}  // namespace

Clause QueryParser::ParseGraphCall() {
  const TermReader::Nested nested(in_);
  CountElements();
  ++graph_calls_;
  Invoke call;

  // As in a subquery that selects nothing, the variables inside are not those outside.
  Variables::Names outer = variables_.HideAllBut({});
  const size_t mark = variables_.Mark();
  GraphTemplate graph(in_, *this, call);
  in_.Expect("{");
  TriplesParser(in_, graph).ParseBlock();
  in_.Expect("}");
  Projection projection;
  for (const Var variable : graph.variables()) projection.selected.push_back({variable});
  Relation relation = ParseSolutions(ParseWhere(), mark, projection);
  variables_.EndScope(mark);
  variables_.Restore(std::move(outer));

  ParseInvocation(in_, call);
  in_.Expect("PRODUCING");
  do {
    const size_t offset = in_.offset();
    const Var variable = call.results.emplace_back(ReadVariable());
    if (variables_.InScope(mark, variable)) {
      in_.FailAt(offset, fmt::format("?{} is listed twice; end PRODUCING with '.' before a pattern",
                                     variables_.label(variable)));
    }
    variables_.Declare(variable);
  } while (in_.At(TokenType::kVariable));
  relation.clauses.emplace_back(std::move(call));
  return Join{std::move(relation)};
}

}  // namespace hopgraph::sparql
