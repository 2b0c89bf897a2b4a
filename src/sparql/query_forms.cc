// SELECT, ASK, CONSTRUCT, DESCRIBE and subqueries.
#include <algorithm>
#include <utility>

#include "sparql/query_parser.h"
#include "sparql/row_identity.h"
#include "sparql/template_builder.h"
#include "sparql/triples_parser.h"

namespace hopgraph::sparql {
namespace {

// The variables that the SELECT clause at the current token lists or assigns; none for '*'.
std::vector<std::string_view> PeekSelectedNames(TermReader& in) {
  const size_t start = in.offset();
  std::vector<std::string_view> names;
  size_t depth = 0;
  bool follows_as = false;
  for (; !in.At(TokenType::kEnd) && (depth > 0 || !in.At("{")); in.Advance()) {
    if (in.At(TokenType::kVariable) && (depth == 0 || (depth == 1 && follows_as))) {
      names.push_back(in.token().value);
      in.Charge(sizeof(std::string_view));
    }
    if (in.At("(")) ++depth;
    if (in.At(")") && depth > 0) --depth;
    follows_as = in.At("AS");
  }
  in.Rewind(start);
  return names;
}

// True if one triple pattern's matches each give a statement of their own, as in a dump.
bool MakesDistinctStatements(const Relation& where, const Template& statements,
                             const std::vector<Var>& outputs) {
  if (statements.quads.size() != 1 || where.clauses.size() != 1) return false;
  const auto* pattern = std::get_if<TriplePattern>(&where.clauses.front());
  const auto is_kept = [&](const Operand& operand) {
    const Var* variable = std::get_if<Var>(&operand);
    return variable == nullptr || std::ranges::count(outputs, *variable) > 0;
  };
  return pattern != nullptr && is_kept(pattern->subject) && is_kept(pattern->predicate) &&
         is_kept(pattern->object);
}

}  // namespace

Dataset ParseDataset(TermReader& in, std::string_view keyword) {
  Dataset dataset;
  while (in.Accept(keyword)) {
    auto& graphs = in.Accept("NAMED") ? dataset.named_graphs : dataset.default_graphs;
    graphs.emplace_back(in.ReadIri());
    in.Charge(sizeof(OwnedTerm));
  }
  return dataset;
}

Dataset QueryParser::ParseFrom(const Dataset& protocol) {
  Dataset dataset = ParseDataset(in_, "FROM");
  if (!protocol.empty()) dataset = protocol;
  return dataset;
}

Relation QueryParser::ParseWhere() {
  if (!in_.Accept("WHERE") && !in_.At("{")) in_.FailExpecting("WHERE or '{'");
  return ParseGroup();
}

Query QueryParser::Finish(Relation relation, std::vector<Var> outputs, const Dataset& dataset) {
  IdentifyRows(relation, variables_);
  ApplyDataset(relation, dataset, in_);
  return {std::move(relation), std::move(outputs), variables_.TakeLabels()};
}

Request QueryParser::ParseQuery(const Dataset& protocol) {
  if (in_.Accept("ASK")) return ParseAsk(protocol);
  if (in_.Accept("CONSTRUCT")) return ParseConstruct(protocol);
  if (in_.Accept("DESCRIBE")) return ParseDescribe(protocol);
  return ParseSelect(protocol);
}

Request QueryParser::ParseSelect(const Dataset& protocol) {
  Projection projection = ParseProjection();
  const Dataset dataset = ParseFrom(protocol);
  Relation relation = ParseSolutions(ParseWhere(), 0, projection);
  Select select;
  select.names.reserve(projection.outputs.size());
  for (const Var output : projection.outputs) select.names.push_back(variables_.label(output));
  select.query = Finish(std::move(relation), std::move(projection.outputs), dataset);
  return select;
}

Relation QueryParser::ParseSubquery() {
  const TermReader::Nested nested(in_);
  const std::vector<std::string_view> selected = PeekSelectedNames(in_);
  std::optional<Variables::Names> outer;
  if (!selected.empty()) outer = variables_.HideAllBut(selected);
  const size_t mark = variables_.Mark();
  Projection projection = ParseProjection();
  Relation relation = ParseSolutions(ParseWhere(), mark, projection);
  if (outer) variables_.Restore(*std::move(outer));
  return relation;
}

Request QueryParser::ParseAsk(const Dataset& protocol) {
  const Dataset dataset = ParseFrom(protocol);
  Projection nothing;
  Relation relation = ParseSolutions(ParseWhere(), 0, nothing);
  relation.clauses.emplace_back(Slice{.limit = 1});
  return Ask{Finish(std::move(relation), {}, dataset)};
}

Request QueryParser::ParseConstruct(const Dataset& protocol) {
  TemplateBuilder builder(in_, *this);
  const auto parse_template = [&] {
    in_.Expect("{");
    TriplesParser(in_, builder).ParseBlock();
    in_.Expect("}");
    return builder.TakeTemplate();
  };
  Construct construct;
  const bool is_short_form = !in_.At("{");
  if (!is_short_form) construct.statements = parse_template();
  const Dataset dataset = ParseFrom(protocol);
  if (is_short_form) {
    in_.Expect("WHERE");
    construct.statements = parse_template();
    for (const Var variable : builder.outputs()) variables_.Declare(variable);
  }
  Relation where = is_short_form ? builder.AsPatterns(construct.statements) : ParseWhere();
  const bool distinct = MakesDistinctStatements(where, construct.statements, builder.outputs());

  Projection projection;
  for (const Var variable : builder.outputs()) projection.selected.push_back({variable});
  Relation relation = ParseSolutions(std::move(where), 0, projection);
  construct.may_repeat = !distinct || std::ranges::any_of(relation.clauses, [](const Clause& c) {
    return std::holds_alternative<Values>(c) || std::holds_alternative<Group>(c);
  });
  construct.query = Finish(std::move(relation), std::move(projection.outputs), dataset);
  return construct;
}

Request QueryParser::ParseDescribe(const Dataset& protocol) {
  Describe describe;
  Projection projection{.everything = in_.Accept("*")};
  if (!projection.everything) {
    do {
      Operand resource = ReadVariableOrIri();
      in_.Charge(sizeof(Selected));
      if (auto* iri = std::get_if<OwnedTerm>(&resource)) {
        describe.resources.push_back(std::move(*iri));
      } else {
        projection.selected.push_back({std::get<Var>(resource)});
      }
    } while (in_.AtIri() || in_.At(TokenType::kVariable));
  }
  const Dataset dataset = ParseFrom(protocol);
  const bool has_where = in_.At("WHERE") || in_.At("{");
  Relation relation = ParseSolutions(has_where ? ParseWhere() : Relation{}, 0, projection);
  describe.graph = dataset.DefaultGraph();
  describe.query = Finish(std::move(relation), std::move(projection.outputs), dataset);
  return describe;
}

}  // namespace hopgraph::sparql
