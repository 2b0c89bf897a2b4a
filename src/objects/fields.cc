#include "objects/fields.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>

#include "catalog/conversion.h"
#include "dql/mutation.h"
#include "formats/lexical.h"
#include "index/edge_time.h"
#include "proto/objects.pb.h"
#include "term/iri.h"
#include "term/literal.h"
#include "term/uid.h"
#include "term/vocabulary.h"

namespace hopgraph::objects {
namespace {

StatusOr<Term> ValueOfText(const v1::Field& field, TextArena& arena) {
  if (!field.language().empty()) {
    if (!field.datatype().empty()) return InvalidArgument("it has a language and a datatype");
    if (!IsLanguageTag(field.language())) return InvalidArgument("its language tag is malformed");
    return arena.Make(Kind::kLangString, field.text(), field.language());
  }
  if (field.datatype() == dql::kUidOf || field.datatype() == dql::kValueOf ||
      field.datatype() == rdf::kLangString) {
    return InvalidArgument("its datatype is reserved");
  }
  if (!field.datatype().empty()) {
    HG_RETURN_IF_ERROR(WithContext(CheckIri(field.datatype()), "its datatype"));
  }
  return MakeLiteral(field.text(), field.datatype(), arena);
}

// DQL and its exports write a facet's name without quotes.
bool IsFacetName(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '.' || c >= 0x80;
  });
}

}  // namespace

void ToField(std::string_view name, Term literal, v1::Field& field) {
  field.set_name(name.data(), name.size());
  switch (literal.kind) {
    case Kind::kInteger:
    case Kind::kLong:
    case Kind::kInt:
      return field.set_integer(literal.signed_value());
    case Kind::kDouble:
      return field.set_real(literal.double_value());
    case Kind::kBoolean:
      return field.set_boolean(literal.boolean());
    case Kind::kString:
      break;
    case Kind::kLangString:
      field.set_language(std::string(literal.text().annotation()));
      break;
    default:
      field.set_datatype(std::string(Datatype(literal)));
  }
  LexicalBuffer buffer;
  const std::string_view text = Lexical(literal, buffer);
  field.set_text(text.data(), text.size());
}

StatusOr<Term> ValueOfField(const v1::Field& field, TextArena& arena) {
  if (field.has_text()) return ValueOfText(field, arena);
  if (!field.language().empty() || !field.datatype().empty()) {
    return InvalidArgument("only text can have a language or a datatype");
  }
  if (field.has_integer()) return Term::Integer(field.integer());
  if (field.has_boolean()) return Term::Boolean(field.boolean());
  if (!field.has_real()) return Term();
  if (!std::isfinite(field.real())) return InvalidArgument("its value is not a finite number");
  return Term::Double(field.real());
}

StatusOr<Term> FacetOfField(const v1::Field& field, TextArena& arena) {
  if (!IsFacetName(field.name())) {
    return InvalidArgument("its name must be made of letters, digits, '_' and '.'");
  }
  if (field.name() == kTimeFacet) return InvalidArgument("that name holds the association's time");
  HG_ASSIGN_OR_RETURN(const Term value, ValueOfField(field, arena));
  if (!value.bound()) return InvalidArgument("it has no value");
  if (field.datatype() == xsd::kDateTime) return Convert(value, ValueType::kDateTime, arena);
  if (field.datatype().empty() && field.language().empty()) return value;
  return InvalidArgument(
      "an association's field has no language, and no datatype but xsd:dateTime");
}

StatusOr<NodeId> NodeOfId(uint64_t id) {
  if (id == 0) return InvalidArgument("no object has the id 0");
  return NodeOfUid(id);
}

}  // namespace hopgraph::objects
