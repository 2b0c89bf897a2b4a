// SPARQL queries and updates.
#include "driver.h"
#include "sparql/parser.h"
#include "term/iri.h"

namespace hopgraph::fuzz {
namespace {

void CheckVariables(const Query& query) {
  for (const Var output : query.outputs) Require(output < query.variable_names.size());
}

void CheckTemplate(const sparql::Template& statements, const Query& query) {
  CheckVariables(query);
  for (const auto& quad : statements.quads) {
    for (const sparql::TemplateTerm& term : quad) {
      if (const auto* column = std::get_if<sparql::OutputColumn>(&term)) {
        Require(column->index < query.outputs.size());
      } else if (const auto* node = std::get_if<sparql::FreshNode>(&term)) {
        Require(node->index < statements.fresh_nodes);
      }
    }
  }
}

void CheckOperation(const sparql::Operation& operation) {
  if (const auto* modify = std::get_if<sparql::Modify>(&operation)) {
    CheckTemplate(modify->erase, modify->where);
    CheckTemplate(modify->insert, modify->where);
    Require(modify->erase.fresh_nodes == 0);
  } else if (const auto* insert = std::get_if<sparql::InsertData>(&operation)) {
    for (size_t row = 0; row < insert->quads.size(); ++row) {
      const Term predicate = insert->quads.predicates[row];
      Require(predicate.kind == Kind::kName && CheckIri(predicate.text().value()).ok());
    }
  }
}

bool CheckRequest(std::string_view text) {
  RequestContext context(Budget());
  Reservation memory(Budget());
  const auto request = sparql::Parse(context, text, {.base_iri = "http://e/a/b?c"}, memory);
  if (!AcceptedText(request.status(), text)) return false;
  if (const auto* select = std::get_if<sparql::Select>(&*request)) {
    CheckVariables(select->query);
    Require(select->names.size() == select->query.outputs.size());
  } else if (const auto* construct = std::get_if<sparql::Construct>(&*request)) {
    CheckTemplate(construct->statements, construct->query);
  } else if (const auto* update = std::get_if<sparql::Update>(&*request)) {
    for (const sparql::Operation& operation : update->operations) CheckOperation(operation);
  }
  return true;
}

Texts Requests() {
  Texts requests = {
      FileText("examples/sushi.rq"),
      R"(BASE <../x/> SELECT (SUM(DISTINCT -?a * 2.5e0) AS ?s) (GROUP_CONCAT(?b; SEPARATOR='\t')
         AS ?t) FROM <g> FROM NAMED <h> { [ <p> (1 ?a """b"""@en-GB) ] !(a|^<q>)/<r>* \u003Fb
         SERVICE SILENT <s> { ?b <p> _:c } FILTER (?a NOT IN (1, IF(BOUND(?b), 2, <f>(3)))) }
         GROUP BY (STR(?b) AS ?k) HAVING (COUNT(*) > 1) ORDER BY DESC(?s) LIMIT 1 OFFSET 2
         VALUES (?k) { (UNDEF) })",
      "LOAD SILENT <a> INTO GRAPH <g>; WITH <g> DELETE { ?s ?p ?o } INSERT { [] ?p ?s } "
      "USING NAMED <h> WHERE { ?s ?p ?o }; MOVE DEFAULT TO <g>"};
  for (std::string_view excerpt : Excerpts("tests/unit/coordinator/cases", "\n== ", "\n-- ")) {
    TakeLine(excerpt);
    const std::string request = fmt::format("PREFIX : <http://e/> {}", excerpt);
    if (CheckRequest(request)) requests.push_back(request);  // Some cases are of errors.
  }
  return requests;
}

}  // namespace

std::vector<Decoder> Decoders() { return {{"request", CheckRequest, Requests()}}; }

}  // namespace hopgraph::fuzz
