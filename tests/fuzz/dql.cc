// DQL's queries, mutations and schemas, and Dgraph's files.
#include "catalog/schema_history.h"
#include "dql/parser.h"
#include "driver.h"
#include "formats/lexical.h"
#include "loader/dgraph_chunk.h"
#include "term/facets.h"
#include "term/literal.h"

namespace hopgraph::fuzz {
namespace {

void CheckEdges(const dql::Edges& edges) {
  for (const size_t size : {edges.predicates.size(), edges.objects.size(), edges.types.size(),
                            edges.languages.size(), edges.facets.size(), edges.lines.size()}) {
    Require(size == edges.size());
  }
  TextArena arena;
  for (size_t row = 0; row < edges.size(); ++row) {
    std::string text = ToString(edges.subjects[row]) + ToString(edges.predicates[row]) +
                       ToString(edges.objects[row]);
    for (const Facet& facet : UnpackFacets(edges.facets[row], arena)) {
      text.append(facet.key).append(ToString(facet.value));
    }
    Require(edges.subjects[row].bound() && FindInvalidUtf8(text) == std::string_view::npos, text);
  }
}

bool CheckParsed(const StatusOr<dql::Request>& request, std::string_view text) {
  if (!AcceptedText(request.status(), text)) return false;
  for (const dql::Mutation& mutation : request->mutations) {
    CheckEdges(mutation.erase);
    CheckEdges(mutation.set);
  }
  return Accepted(dql::CheckRequest(*request), absl::StatusCode::kInvalidArgument);
}

bool CheckText(std::string_view text) { return CheckParsed(dql::ParseAnyRequest(text, {}), text); }

// The value of $a, and a query.
bool CheckParameter(std::string_view text) {
  const dql::Parameters parameters = {{"$a", std::string(TakeLine(text))}};
  return Accepted(dql::ParseQuery(text, parameters).status(), absl::StatusCode::kInvalidArgument);
}

bool CheckRdf(std::string_view text) { return CheckParsed(dql::ParseRdfRequest(text, {}), text); }

bool CheckJson(std::string_view text) { return CheckParsed(dql::ParseJsonRequest(text), text); }

bool CheckSchema(std::string_view text) {
  StatusOr<SchemaChange> change = dql::ParseSchema(text);
  if (!AcceptedText(change.status(), text)) return false;
  NodeId id = kFirstNodeId;
  for (PredicateSchema& predicate : change->predicates) predicate.id = id++;
  SchemaHistory history;
  history.Apply(1, *change);
  const auto schema = history.At(1);
  const std::string written = dql::WriteSchema(*schema);
  StatusOr<SchemaChange> read = dql::ParseSchema(written);
  Require(read.ok(), written);
  if (!read.ok()) return false;
  for (PredicateSchema& predicate : read->predicates) {
    const PredicateSchema* original = schema->Find(predicate.name);
    if (original != nullptr) predicate.id = original->id;
    Require(original != nullptr && *original == predicate, written);
  }
  for (const TypeSchema& type : read->types) {
    Require(schema->FindType(type.name) != nullptr && *schema->FindType(type.name) == type,
            written);
  }
  return true;
}

bool CheckFile(DgraphFormat format, std::string_view text) {
  std::vector<std::string_view> objects;
  if (format == DgraphFormat::kJson) {
    Require(loader::JsonRecords::FindCut(text) <= text.size());
    if (loader::JsonRecords().Split(text, {}, true, objects)) return false;
  }
  loader::DgraphChunk chunk(format, text, {}, objects, 1);
  std::vector<loader::PlacedFault> faults;
  const dql::Edges edges = chunk.Parse(/*go_on=*/text.size() % 2 == 0, faults);
  CheckEdges(edges);
  if (edges.size() > 0) Require(chunk.PlaceOf(edges, edges.size() - 1).line <= text.size());
  for (const loader::PlacedFault& fault : faults) Require(fault.position.line <= text.size() + 1);
  return faults.empty();
}

Texts Queries() {
  Texts queries = {"schema(pred: [name]) { type index }"};
  for (std::string_view excerpt : Excerpts("tests/data/dql_queries", "\n# ", "\n\n")) {
    TakeLine(excerpt);
    const std::string_view query = TakeLine(excerpt);
    if (CheckText(query)) queries.emplace_back(query);  // Some cases are of errors.
  }
  return queries;
}

}  // namespace

std::vector<Decoder> Decoders() {
  const std::string statements =
      R"(_:a <name> "A\u00e9"@en (since=2006-01-02T15:04:05, n=1.5, s="x") .
    <0x1> <age> "7"^^<xs:int> .
    _:a <home> "{'type':'Point','coordinates':[1,2]}"^^<geo:geojson> .
    _:a <knows> <0x2> .
  )";
  const std::string object = R"({"uid": "_:a", "name@en": "A", "tags": ["x", "y"],
    "tags|n": {"0": 1}, "knows": [{"uid": "0x2", "knows|close": true, "age": 7.5}],
    "home": {"type": "Point", "coordinates": [1, 2]}})";
  return {
      {"query", CheckText, Queries()},
      {"parameter",
       CheckParameter,
       {"3\nquery q($a: int = 1) { q(func: has(name), first: $a) { ...f } } fragment f { name }",
        "[0x1, 2]\nquery q($a: string) { q(func: uid($a)) { name } }",
        "/ab+c/i\nquery q($a: string) { q(func: regexp(name, $a)) { name } }"}},
      {"rdf",
       CheckRdf,
       {"{ set { " + statements + " } delete { <0x1> * * . \n <0x1> <name@en> * . } }",
        R"(upsert { query { q(func: eq(name, "A")) { v as uid a as age } }
           mutation @if(eq(len(v), 1) AND NOT lt(len(v), 0)) { set { uid(v) <old> val(a) . } } })"}},
      {"json",
       CheckJson,
       {R"({"delete": [{"uid": "0x1", "name": null}], "set": )" + object + "}",
        R"json({"query": "{ v as var(func: has(name)) }", "mutations": [{"cond":
                "@if(gt(len(v), 0))", "set": {"uid": "uid(v)", "age": 1}}]})json"}},
      {"schema", CheckSchema, {FileText("tests/data/dql_queries/library.schema")}},
      {"rdf-file", std::bind_front(CheckFile, DgraphFormat::kRdf), {statements}},
      {"json-file",
       std::bind_front(CheckFile, DgraphFormat::kJson),
       {"[" + object + ",\n{\"name\": \"B\"}]"}},
  };
}

}  // namespace hopgraph::fuzz
