// Dgraph's RDF: N-Quads with uids, facets, variables and wildcards.
#include <algorithm>
#include <array>
#include <vector>

#include "base/byte_scan.h"
#include "dql/edge_builder.h"
#include "formats/lexical.h"

namespace hopgraph::dql {
namespace {

struct RdfType {
  std::string_view name;
  ValueType type;
};

constexpr auto kRdfTypes = std::to_array<RdfType>({
    {"string", ValueType::kString},
    {"int", ValueType::kInt},
    {"float", ValueType::kFloat},
    {"dateTime", ValueType::kDateTime},
    {"boolean", ValueType::kBool},
    {"double", ValueType::kFloat},
    {"integer", ValueType::kInt},
    {"positiveInteger", ValueType::kInt},
    {"long", ValueType::kInt},
    {"date", ValueType::kDateTime},
    {"gYear", ValueType::kDateTime},
    {"gYearMonth", ValueType::kDateTime},
    {"decimal", ValueType::kBigFloat},
    {"password", ValueType::kPassword},
    {"base64Binary", ValueType::kBinary},
    {"[]float32", ValueType::kVector},
    {"float32vector", ValueType::kVector},
});

std::optional<ValueType> FindRdfType(std::string_view iri) {
  if (iri == "geo:geojson") return ValueType::kGeo;
  if (iri == "float32vector") return ValueType::kVector;
  for (const std::string_view prefix : {"xs:", "xsd:", "http://www.w3.org/2001/XMLSchema#"}) {
    if (!iri.starts_with(prefix)) continue;
    const auto* found = std::ranges::find(kRdfTypes, iri.substr(prefix.size()), &RdfType::name);
    if (found != kRdfTypes.end()) return found->type;
  }
  return std::nullopt;
}

class RdfEdgeReader {
 public:
  RdfEdgeReader(Scanner& in, Action action, Edges& edges)
      : in_(in), action_(action), builder_(edges) {}

  void ReadStatement() {
    const Scanner::Mark start = in_.mark();
    const Term subject = ReadNode("a subject: <uid>, _:name or uid(variable)");
    EdgeBuilder::Predicate predicate;
    if (!TakeWildcard()) {
      const Scanner::Mark at = in_.mark();
      if (in_.Peek() != '<') in_.FailExpecting("a predicate in angle brackets");
      predicate = Checked(at, builder_.FindPredicate(in_.Name("a predicate")));
      if (!in_.ok()) return;
    }
    const EdgeBuilder::Object object = ReadObject(predicate);
    facets_.clear();
    const bool has_namespace = TakeNamespace();
    if (in_.Take('(')) ReadFacets();
    if (!has_namespace) TakeNamespace();
    in_.Expect('.');
    if (in_.ok()) Check(start, builder_.Add(subject, predicate, object, facets_, start.line));
  }

 private:
  void Check(const Scanner::Mark& at, const Status& status) {
    if (!status.ok()) in_.FailAt(at, Message(status));
  }
  template <class T>
  T Checked(const Scanner::Mark& at, const StatusOr<T>& result) {
    if (result.ok()) return *result;
    Check(at, result.status());
    return {};
  }

  bool TakeWildcard() {
    if (in_.Peek() != '*') return false;
    if (action_ == Action::kSet) in_.Fail("* can stand only in a delete");
    return in_.Take('*');
  }

  bool TakeNamespace() {
    if (in_.Peek() != '<') return false;
    if (in_.Take("<0x0>")) return true;
    const Scanner::Mark at = in_.mark();
    Check(at, CheckNamespace(in_.Name("a namespace")));
    return true;
  }

  Term ReadVariable(std::string_view kind) {
    const Term variable = builder_.Variable(kind, in_.Word("a variable"));
    in_.Expect(')');
    return variable;
  }

  Term ReadNode(std::string_view what) {
    const Scanner::Mark at = in_.mark();
    if (in_.Peek() == '<') return Checked(at, builder_.Node(in_.Name("a uid")));
    if (in_.rest().starts_with("_:")) {
      const std::string_view text = in_.rest();
      size_t size = FindByte(text, 2, [](auto c) {
        return kIsForbiddenInIri(c) | (c == '(') | (c == '#') | (c == '*');
      });
      while (text[size - 1] == '.') --size;
      return Checked(at, builder_.Node(in_.Advance(size)));
    }
    if (in_.TakeCall("uid")) return ReadVariable(kUidOf);
    in_.FailExpecting(what);
    return {};
  }

  EdgeBuilder::Object ReadObject(const EdgeBuilder::Predicate& predicate) {
    if (TakeWildcard()) return {};
    if (!predicate.name.bound()) in_.FailExpecting("'*', as the predicate is *");
    if (in_.Peek() == '"') return ReadLiteral(predicate);
    if (in_.Peek() == 'v' && in_.TakeCall("val")) return {ReadVariable(kValueOf)};
    return {ReadNode("an object: \"text\", <uid>, _:name, uid(variable) or val(variable)"),
            ValueType::kUid};
  }

  EdgeBuilder::Object ReadLiteral(const EdgeBuilder::Predicate& predicate) {
    const Scanner::Mark start = in_.mark();
    std::string_view text = in_.Quoted();
    if (in_.Peek() == '@') {
      const Scanned language = ScanLanguageTag(in_.rest());
      if (language.problem != nullptr) in_.Fail(language.problem);
      if (predicate.language.bound()) in_.Fail("the predicate has given a language already");
      if (!in_.ok()) return {};
      in_.Advance(language.size);
      return {builder_.arena().Make(Kind::kLangString, text, language.value)};
    }
    if (!in_.Take("^^")) return {builder_.String(predicate, text)};
    if (in_.Take("<xs:string>")) return {builder_.String(predicate, text), ValueType::kString};
    text = literal_.assign(text);  // Reading the type may overwrite it.
    const Scanner::Mark at = in_.mark();
    if (in_.Peek() != '<') in_.FailExpecting("a type such as <xs:int>");
    const std::string_view iri = in_.Name("a type");
    const std::optional<ValueType> type = FindRdfType(iri);
    if (!type) {
      in_.FailAt(at, fmt::format("DQL has no type <{}>", Excerpt(iri)));
      return {};
    }
    if (type == ValueType::kString) return {builder_.String(predicate, text), *type};
    return Checked(start, builder_.Literal(text, *type));
  }

  void ReadFacets() {
    while (in_.Until(')')) {
      const size_t size = FindByte(in_.rest(), 0, [](auto c) {
        return (c <= ' ') | (c == '=') | (c == ',') | (c == '(') | (c == ')') | (c == '"');
      });
      if (size == 0) in_.FailExpecting("a facet's key");
      const std::string_view key = in_.Advance(size);
      in_.Expect('=');
      facets_.push_back({key, ReadFacetValue()});
      in_.Separator(')');
    }
  }

  Term ReadFacetValue() {
    if (in_.Peek() == '"') return builder_.arena().Make(Kind::kString, in_.Quoted());
    const Scanner::Mark at = in_.mark();
    const std::string_view text = in_.Advance(
        FindByte(in_.rest(), 0, [](auto c) { return (c <= ' ') | (c == ',') | (c == ')'); }));
    if (text.empty()) return builder_.arena().Make(Kind::kString, text);
    if (const std::optional<int64_t> integer = ParseSigned(text)) return Term::Integer(*integer);
    if (text == "true" || text == "false") return Term::Boolean(text == "true");
    if (const std::optional<double> number = ParseFinite(text)) {
      if (text.find_first_of(".eE") != std::string_view::npos) return Term::Double(*number);
      in_.FailAt(at, fmt::format("{} does not fit a 64-bit integer", Excerpt(text)));
    }
    const Term time = builder_.DateTime(text);
    if (!time.bound()) {
      in_.FailAt(
          at, fmt::format("expected a number, true, false, a time or a quoted string, found '{}'",
                          Excerpt(text)));
    }
    return time;
  }

  Scanner& in_;
  const Action action_;
  EdgeBuilder builder_;
  std::vector<Facet> facets_;
  std::string literal_;
};

}  // namespace

void ReadRdfEdges(Scanner& in, Action action, Edges& edges) {
  RdfEdgeReader reader(in, action, edges);
  while (!in.AtEnd() && in.Peek() != '}') reader.ReadStatement();
}

Status ParseRdfEdges(std::string_view text, Action action, Edges& edges, uint32_t first_line) {
  Scanner in(text, first_line);
  ReadRdfEdges(in, action, edges);
  if (!in.AtEnd()) in.FailExpecting("a statement");
  return in.status();
}

}  // namespace hopgraph::dql
