// Group graph patterns and what they contain.
#include <utility>

#include "sparql/limits.h"
#include "sparql/path_parser.h"
#include "sparql/query_parser.h"
#include "sparql/triples_parser.h"

namespace hopgraph::sparql {
namespace {

// Adds the terms of a parameter, row after row.
void ReadRowsParameter(TermReader& in, Values& values) {
  const Column& terms = in.ParameterTerms();
  const size_t width = values.columns.size();
  if (width == 0 || terms.size() % width != 0) {
    in.Fail(fmt::format("the {} terms of {} do not make rows of {}", terms.size(),
                        in.token().source, width));
    return;
  }
  for (size_t i = 0; i < terms.size() && in.status().ok(); ++i) {
    values.columns[i % width].Append(in.Keep(terms[i]));
    in.Charge(sizeof(Term));
  }
  values.rows += terms.size() / width;
  in.Advance();
}

}  // namespace

// Turns triples into patterns, for TriplesParser.
class QueryParser::PatternBuilder {
 public:
  using Node = Operand;
  using Verb = std::variant<Operand, Path>;
  static constexpr bool kAllowsPaths = true;

  PatternBuilder(QueryParser& parser, Relation& relation) : parser_(parser), relation_(relation) {
    StartBasicPattern();
  }

  void StartBasicPattern() { basic_pattern_ = ++parser_.basic_patterns_; }

  static Node Constant(Term term) { return OwnedTerm(term); }
  static Verb Link(Term predicate) { return Constant(predicate); }
  Node Anonymous() { return parser_.HiddenVariable("node"); }

  Node Variable() {
    const Var variable = parser_.ReadVariable();
    parser_.variables_.Declare(variable);
    return variable;
  }

  Node Labelled(std::string_view label) {
    const auto [entry, is_new] = parser_.blank_labels_.try_emplace(label);
    if (is_new) entry->second = {parser_.HiddenVariable("node"), basic_pattern_};
    if (entry->second.basic_pattern != basic_pattern_) {
      parser_.in_.Fail(fmt::format("_:{} is already used in another basic graph pattern", label));
    }
    return entry->second.variable;
  }

  Verb ReadVerb() {
    if (parser_.in_.At(TokenType::kVariable)) return Variable();
    Path path = ParsePath(parser_.in_);
    if (path.type == Path::Type::kLink) return Operand(std::move(path.predicates[0]));
    return path;
  }

  void Add(const Node& subject, const Verb& verb, const Node& object) {
    if (const auto* path = std::get_if<Path>(&verb)) {
      parser_.CountElements(CountSteps(*path));
      relation_.clauses.emplace_back(PathPattern{subject, *path, object});
    } else {
      parser_.CountElements();
      relation_.clauses.emplace_back(TriplePattern{subject, std::get<Operand>(verb), object});
    }
  }

 private:
  QueryParser& parser_;
  Relation& relation_;
  size_t basic_pattern_ = 0;
};

void QueryParser::CountElements(size_t count) {
  in_.Charge(count * sizeof(Clause));
  elements_ += count;
  if (elements_ > kMaxElements) {
    in_.Fail(fmt::format("the query has more than {} patterns, path steps and other clauses",
                         kMaxElements));
  }
}

void QueryParser::CheckVariableCount() {
  if (variables_.size() > kMaxVariables) {
    in_.Fail(fmt::format("the query has more than {} variables", kMaxVariables));
  }
}

Var QueryParser::ReadVariable() {
  if (!in_.At(TokenType::kVariable)) in_.FailExpecting("a variable");
  const Var variable = variables_.Named(in_.token().value);
  CheckVariableCount();
  in_.Advance();
  return variable;
}

Var QueryParser::HiddenVariable(std::string_view role) {
  const Var variable = variables_.Hidden(role);
  CheckVariableCount();
  return variable;
}

Operand QueryParser::ReadVariableOrIri() {
  if (in_.At(TokenType::kVariable)) return ReadVariable();
  if (!in_.AtIri()) in_.FailExpecting("a variable or an IRI");
  return OwnedTerm(in_.ReadIri());
}

void QueryParser::DeclareAssigned(size_t mark, Var variable, size_t offset) {
  if (variables_.InScope(mark, variable)) {
    in_.FailAt(offset, fmt::format("?{} is already in scope, so AS cannot assign it",
                                   variables_.label(variable)));
  }
  variables_.Declare(variable);
}

QueryParser::GroupParts QueryParser::ParseGroupParts() {
  const TermReader::Nested nested(in_);
  CountElements();
  GroupParts group;
  in_.Expect("{");
  if (in_.At("SELECT")) {
    group.relation.clauses.emplace_back(Join{ParseSubquery()});
    in_.Expect("}");
    return group;
  }
  const size_t mark = variables_.Mark();
  PatternBuilder builder(*this, group.relation);
  TriplesParser triples(in_, builder);
  for (triples.ParseBlock(); !in_.Accept("}"); triples.ParseBlock()) {
    if (!in_.At("FILTER")) builder.StartBasicPattern();
    if (!ParseElement(mark, group)) {
      in_.FailExpecting("a triple pattern, a keyword such as FILTER or OPTIONAL, '{' or '}'");
      break;
    }
    in_.Accept(".");
  }
  return group;
}

Relation QueryParser::ParseGroup() {
  GroupParts group = ParseGroupParts();
  for (Expression& filter : group.filters) {
    group.relation.clauses.emplace_back(Filter{std::move(filter)});
  }
  return std::move(group.relation);
}

Relation QueryParser::ParseSealedGroup() {
  const size_t mark = variables_.Mark();
  Relation relation = ParseGroup();
  variables_.EndScope(mark);
  return relation;
}

bool QueryParser::ParseElement(size_t mark, GroupParts& group) {
  std::vector<Clause>& clauses = group.relation.clauses;
  if (in_.Accept("FILTER")) {
    CountElements();
    group.filters.push_back(ParseConstraint(nullptr));
  } else if (in_.Accept("OPTIONAL")) {
    GroupParts right = ParseGroupParts();
    clauses.emplace_back(Optional{std::move(right.relation), std::move(right.filters)});
  } else if (in_.At("{")) {
    clauses.push_back(ParseGroupOrUnion());
  } else if (in_.Accept("MINUS")) {
    clauses.emplace_back(Minus{ParseSealedGroup()});
  } else if (in_.Accept("GRAPH")) {
    clauses.push_back(ParseGraph());
  } else if (in_.Accept("BIND")) {
    clauses.push_back(ParseBind(mark));
  } else if (in_.Accept("VALUES")) {
    clauses.push_back(ParseValues());
  } else if (in_.Accept("SERVICE")) {
    clauses.push_back(ParseService());
  } else if (in_.Accept("CONSTRUCT")) {
    clauses.push_back(ParseGraphCall());
  } else {
    return false;
  }
  return true;
}

Clause QueryParser::ParseGroupOrUnion() {
  Relation first = ParseGroup();
  if (!in_.At("UNION")) return Join{std::move(first)};
  Union alternatives;
  alternatives.branches.push_back(std::move(first));
  while (in_.Accept("UNION")) alternatives.branches.push_back(ParseGroup());
  return alternatives;
}

Clause QueryParser::ParseGraph() {
  const Operand name = ReadVariableOrIri();
  if (const auto* iri = std::get_if<OwnedTerm>(&name)) {
    Relation group = ParseGroup();
    PlaceInGraph(group, *iri);
    return Join{std::move(group)};
  }
  const Var variable = std::get<Var>(name);
  variables_.Declare(variable);
  const size_t mentions = variables_.mentions(variable);
  const size_t offset = in_.offset();
  const size_t graph_calls = graph_calls_;
  Relation group = ParseGroup();
  if (graph_calls_ != graph_calls) {
    in_.FailAt(offset, "INVOKE cannot stand inside GRAPH with a variable; name the graph");
  }
  if (!in_.status().ok()) return Join{};
  if (variables_.mentions(variable) == mentions) {
    PlaceInEachGraph(group, variable, variables_);
  } else {
    // Within the group the variable is an ordinary one. Only its rows are joined with the name.
    const Var graph = HiddenVariable("graph");
    PlaceInEachGraph(group, graph, variables_);
    group.clauses.emplace_back(
        Join{{{NamedGraphs{NamedGraph(graph)}, Bind{variable, Expression::Variable(graph)}}}});
  }
  CheckVariableCount();
  return Join{std::move(group)};
}

Clause QueryParser::ParseService() {
  Service service;
  service.silent = in_.Accept("SILENT");
  service.endpoint = ReadVariableOrIri();
  const size_t mark = variables_.Mark();
  const size_t start = in_.offset();
  const size_t parameter_uses = in_.parameter_uses();
  ParseGroup();
  if (in_.parameter_uses() != parameter_uses) {
    in_.FailAt(start, "a parameter cannot stand inside SERVICE, which is sent on as text");
  }
  if (!in_.status().ok()) return service;
  service.variables = variables_.AllInScope(mark);
  service.query = in_.Prologue() + (service.variables.empty() ? "SELECT *" : "SELECT");
  for (const Var variable : service.variables) {
    service.query.append(" ?").append(service.names.emplace_back(variables_.label(variable)));
  }
  service.query.append(" WHERE ").append(in_.TextSince(start));
  in_.Charge(service.query.size());
  return service;
}

Clause QueryParser::ParseBind(size_t mark) {
  CountElements();
  in_.Expect("(");
  Expression value = ParseExpression(nullptr);
  in_.Expect("AS");
  const size_t offset = in_.offset();
  const Var variable = ReadVariable();
  DeclareAssigned(mark, variable, offset);
  in_.Expect(")");
  return Bind{variable, std::move(value)};
}

Clause QueryParser::ParseValues() {
  CountElements();
  Values values;
  const size_t mark = variables_.Mark();
  const bool has_parentheses = in_.Accept("(");
  while (has_parentheses ? in_.At(TokenType::kVariable) : values.variables.empty()) {
    const size_t offset = in_.offset();
    const Var variable = values.variables.emplace_back(ReadVariable());
    if (variables_.InScope(mark, variable)) {
      in_.FailAt(offset, fmt::format("?{} is listed twice", variables_.label(variable)));
    }
    variables_.Declare(variable);
    values.columns.emplace_back().Retain(in_.arena());
  }
  if (has_parentheses) in_.Expect(")");
  in_.Expect("{");
  while (!in_.At("}") && !in_.At(TokenType::kEnd)) {
    if (in_.At(TokenType::kParameter)) {
      ReadRowsParameter(in_, values);
      continue;
    }
    ++values.rows;
    if (has_parentheses) in_.Expect("(");
    for (Column& column : values.columns) {
      if (!in_.AtConstant() && !in_.At("UNDEF")) in_.FailExpecting("an IRI, a literal or UNDEF");
      column.Append(in_.Accept("UNDEF") ? Term{} : in_.ReadConstant());
      in_.Charge(sizeof(Term));
    }
    if (has_parentheses) in_.Expect(")");
  }
  in_.Expect("}");
  return values;
}

}  // namespace hopgraph::sparql
