#include "coordinator/statement_check.h"

#include <algorithm>
#include <array>

#include <utility>
#include "coordinator/node_columns.h"
#include "formats/lexical.h"
#include "term/iri.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

enum class Place : uint8_t { kSubject, kPredicate, kObject, kGraph };
constexpr std::array<std::string_view, 4> kPlaceNames = {"subject", "predicate", "object", "graph"};

bool IsUtf8(std::string_view text) { return FindInvalidUtf8(text) == std::string_view::npos; }

Status CheckName(Term name, Place place) {
  const std::string_view text = name.text().value();
  if (!name.is_blank_name()) return CheckIri(text);
  if (place == Place::kPredicate) return InvalidArgument("it is a blank node");
  if (text == "_:" || std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) {
    return InvalidArgument("its blank node label is empty or holds a space or control character");
  }
  return OkStatus();
}

StatusOr<Term> CheckText(Term term, Place place, TextArena& arena) {
  const std::string_view value = term.text().value();
  const std::string_view annotation = term.text().annotation();
  if (!IsUtf8(value) || !IsUtf8(annotation)) return InvalidArgument("it is not valid UTF-8");
  if (term.kind == Kind::kTyped) {
    HG_RETURN_IF_ERROR(WithContext(CheckIri(annotation), "its datatype"));
    return MakeLiteral(value, annotation, arena);
  }
  if (term.kind == Kind::kLangString) {
    if (!IsLanguageTag(annotation)) return InvalidArgument("its language tag is malformed");
  } else if (!annotation.empty()) {
    return InvalidArgument("it has a datatype or language that its kind cannot have");
  }
  if (term.kind == Kind::kName) HG_RETURN_IF_ERROR(CheckName(term, place));
  return arena.Make(term.kind, value, annotation);
}

StatusOr<Term> CheckTerm(Term term, Place place, TextArena& arena) {
  if (term.kind == Kind::kUnbound && place == Place::kGraph) return Term{};
  if (term.kind == Kind::kUnbound) return InvalidArgument("it is missing");
  if (term.is_literal() && place != Place::kObject) return InvalidArgument("it is a literal");
  switch (term.kind) {
    case Kind::kName:
    case Kind::kString:
    case Kind::kLangString:
    case Kind::kTyped:
      return CheckText(term, place, arena);
    case Kind::kInteger:
    case Kind::kLong:
      return term;
    case Kind::kBoolean:
    case Kind::kInt:
    case Kind::kDecimal:
    case Kind::kDouble:
    case Kind::kDateTime:
    case Kind::kDate: {
      // Not every payload of these kinds stands for a literal.
      LexicalBuffer buffer;
      if (MakeLiteral(Lexical(term, buffer), Datatype(term), arena) == term) return term;
      return InvalidArgument("its value is outside the range of its datatype");
    }
    default:
      return InvalidArgument("it is not an IRI, a blank node or a literal");
  }
}

Status CheckColumn(const Column& column, Place place, Column& checked) {
  checked.Reserve(column.size());
  TextArena& arena = checked.arena();
  std::array<uint32_t, 256> recent = {};  // By a name's hash, the last row that had it.
  for (uint32_t row = 0; row < column.size(); ++row) {
    if (column.kind(row) == Kind::kName) {
      const uint32_t earlier =
          std::exchange(recent[column[row].text().hash() % recent.size()], row);
      if (earlier < row && column[earlier] == column[row]) {
        checked.Append(checked[earlier]);
        continue;
      }
    }
    const StatusOr<Term> term = CheckTerm(column[row], place, arena);
    if (!term.ok()) {
      return WithContext(term.status(), fmt::format("the {} of statement {} of a batch",
                                                    kPlaceNames[static_cast<int>(place)], row + 1));
    }
    checked.Append(*term);
  }
  return OkStatus();
}

}  // namespace

StatusOr<Quads> CheckStatements(const Quads& quads) {
  Quads checked;
  for (size_t place = 0; place < kPlaceNames.size(); ++place) {
    const Column& column = *ColumnsOf(quads)[place];
    if (column.size() != quads.size()) {
      return InvalidArgument("the columns of a batch of statements differ in size");
    }
    HG_RETURN_IF_ERROR(CheckColumn(column, static_cast<Place>(place), *ColumnsOf(checked)[place]));
  }
  return checked;
}

}  // namespace hopgraph
