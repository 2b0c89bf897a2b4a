#include "coordinator/dgraph_syntax.h"

#include <array>
#include <cmath>

#include "catalog/conversion.h"
#include "term/facets.h"
#include "term/literal.h"
#include "term/quoting.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

// In the order of ValueType.
constexpr auto kExportedTypes = std::to_array<std::string_view>(
    {"", "", "^^<xs:string>", "^^<xs:int>", "^^<xs:float>", "^^<xs:boolean>", "^^<xs:dateTime>",
     "^^<geo:geojson>", "^^<xs:password>", "^^<xs:[]float32>", "^^<xs:decimal>",
     "^^<xs:base64Binary>"});

// Bare, and with a point in a float, so that it reads back as its own type.
bool AppendIfNumberOrBoolean(Term value, std::string& out) {
  const bool finite = value.kind == Kind::kDouble && std::isfinite(value.double_value());
  if (!finite && value.kind != Kind::kInteger && value.kind != Kind::kBoolean) return false;
  LexicalBuffer buffer;
  const std::string_view text = Lexical(value, buffer);
  out += text;
  if (finite && text.find('.') == std::string_view::npos) out += ".0";
  return true;
}

void AppendRdfNode(Term node, std::string& out) {
  if (node.kind == Kind::kName) return AppendNTriples(node, out);
  out += '<';
  AppendUid(node.payload, out);
  out += '>';
}

void AppendRdfStatement(Term subject, std::string_view predicate, Term object,
                        std::span<const Facet> facets, std::string& out) {
  AppendRdfNode(subject, out);
  out.append(" <").append(predicate).append("> ");
  LexicalBuffer buffer;
  if (!object.is_literal()) {
    AppendRdfNode(object, out);
  } else if (object.kind == Kind::kLangString) {
    AppendNTriples(object, out);
  } else {
    AppendQuoted(Lexical(object, buffer), out);
    out += kExportedTypes[static_cast<size_t>(TypeOf(object))];
  }
  for (const Facet& facet : facets) {
    out.append(&facet == facets.data() ? " (" : ",").append(facet.key).append("=");
    if (facet.value.kind == Kind::kString) {
      AppendQuoted(facet.value.text().value(), out);
    } else if (!AppendIfNumberOrBoolean(facet.value, out)) {
      out += Lexical(facet.value, buffer);
    }
  }
  out += facets.empty() ? " .\n" : ") .\n";
}

void AppendJsonUid(Term node, std::string& out) {
  out += R"({"uid":")";
  if (node.kind == Kind::kNode) {
    AppendUid(node.payload, out);
  } else {
    // Dgraph takes only a uid or a label here.
    if (!node.is_blank_name()) out += "_:";
    AppendNTriples(node, out);
  }
  out += '"';
}

void AppendJsonKey(std::string_view predicate, Term object, std::string_view facet,
                   std::string& out) {
  const auto put = [&out](std::string_view piece) { out += piece; };
  out += ",\"";
  EscapeText(predicate, put);
  if (object.kind == Kind::kLangString) out.append("@").append(object.text().annotation());
  if (!facet.empty()) out += '|';
  EscapeText(facet, put);
  out += "\":";
}

void AppendJsonLiteral(Term value, std::string& out) {
  LexicalBuffer buffer;
  if (!AppendIfNumberOrBoolean(value, out)) AppendQuoted(Lexical(value, buffer), out);
}

void AppendJsonStatement(Term subject, std::string_view predicate, Term object,
                         std::span<const Facet> facets, std::string& out) {
  out += ",\n  ";
  AppendJsonUid(subject, out);
  AppendJsonKey(predicate, object, {}, out);
  object.is_literal() ? AppendJsonLiteral(object, out) : AppendJsonUid(object, out);
  for (const Facet& facet : facets) {
    AppendJsonKey(predicate, object, facet.key, out);
    AppendJsonLiteral(facet.value, out);
  }
  out += object.is_literal() ? "}" : "}}";
}

}  // namespace

void AppendDgraphStatement(DgraphFormat format, Term subject, std::string_view predicate,
                           Term object, Term facets, std::string& out) {
  TextArena arena;
  const std::vector<Facet> unpacked = UnpackFacets(facets, arena);
  const auto append = format == DgraphFormat::kRdf ? AppendRdfStatement : AppendJsonStatement;
  append(subject, predicate, object, unpacked, out);
}

bool SurvivesExport(DgraphFormat format, Term literal) {
  const ValueType type = TypeOf(literal);
  if (type == ValueType::kString) return true;
  if (format == DgraphFormat::kJson) {
    std::string ignored;
    return AppendIfNumberOrBoolean(literal, ignored);
  }
  TextArena arena;
  return type != ValueType::kDefault && Convert(literal, type, arena).value_or(Term{}) == literal;
}

}  // namespace hopgraph
