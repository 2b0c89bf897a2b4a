#include "catalog/write_rules.h"

#include "base/text.h"
#include "catalog/conversion.h"

namespace hopgraph {
namespace {

// An erasure names the term as it is given, which may be older than the schema, and as it would be
// stored now. Passwords are salted, so converting one would find nothing.
void ConformErasures(const PredicateSchema& predicate, const Statements& erased, Quads& out) {
  const size_t in_default_graph = erased.DefaultGraphSize();
  TextArena arena;
  for (size_t row = 0; row < erased.size(); ++row) {
    const Term object = erased.objects[row];
    out.Append(erased.subjects[row], Term::Node(predicate.id), object, erased.graphs[row]);
    if (row >= in_default_graph || predicate.type == ValueType::kPassword) continue;
    const StatusOr<Term> stored = ConformValue(predicate, object, arena);
    if (stored.ok() && *stored != object)
      out.Append(erased.subjects[row], Term::Node(predicate.id), *stored);
  }
}

Status ConformInsertions(const PredicateSchema& predicate, const Statements& inserted, Quads& out) {
  const size_t in_default_graph = inserted.DefaultGraphSize();
  TextArena arena;
  for (size_t row = 0; row < inserted.size(); ++row) {
    Term object = inserted.objects[row];
    if (row < in_default_graph) {
      HG_ASSIGN_OR_RETURN(object, ConformValue(predicate, object, arena));
    }
    out.Append(inserted.subjects[row], Term::Node(predicate.id), object, inserted.graphs[row]);
  }
  return OkStatus();
}

StatusOr<SubjectClears> ReplacedBy(const PredicateSchema& predicate, const Statements& inserted) {
  const size_t count = inserted.DefaultGraphSize();
  SubjectClears clears;
  std::vector<Term> languages;
  for (size_t row = 0; row < count;) {
    const Term subject = inserted.subjects[row];
    languages.clear();
    for (; row < count && inserted.subjects[row] == subject; ++row) {
      languages.push_back(
          ReplacedLanguage(predicate, inserted.objects[row], clears.languages.arena()));
    }
    std::sort(languages.begin(), languages.end());
    if (std::adjacent_find(languages.begin(), languages.end()) != languages.end()) {
      return SeveralValues(predicate);
    }
    for (const Term language : languages) {
      clears.subjects.Append(subject);
      clears.languages.Append(language);
    }
  }
  return clears;
}

}  // namespace

StatusOr<Term> ConformValue(const PredicateSchema& predicate, Term value, TextArena& arena) {
  if (value.is_literal() == (predicate.type == ValueType::kUid)) {
    return InvalidArgument("the predicate <{}> has the type {}, and cannot take a {}",
                           predicate.name, NameOf(predicate.type),
                           value.is_literal() ? "literal" : "node");
  }
  if (!value.is_literal()) return value;
  if (value.kind == Kind::kLangString && !predicate.language) {
    return InvalidArgument("the predicate <{}> needs @lang in its schema to take a language tag",
                           predicate.name);
  }
  if (predicate.type != ValueType::kPassword && value.kind == Kind::kTyped &&
      value.text().annotation() == datatype::kPassword) {
    return InvalidArgument("the predicate <{}> has the type {}, and cannot take a password",
                           predicate.name, NameOf(predicate.type));
  }
  StatusOr<Term> converted = Convert(value, predicate.type, arena);
  if (converted.ok()) return converted;
  return WithContext(converted.status(), fmt::format("the predicate <{}>", predicate.name));
}

Term ReplacedLanguage(const PredicateSchema& predicate, Term value, TextArena& arena) {
  if (!predicate.language) return {};
  const std::string tag =
      Lowercase(value.kind == Kind::kLangString ? value.text().annotation() : "");
  return arena.Make(Kind::kString, tag);
}

Status SeveralValues(const PredicateSchema& predicate) {
  return InvalidArgument(
      "the predicate <{}> takes one value for each subject{}, and this write gives a subject "
      "several; declare it as a list to keep them all",
      predicate.name, predicate.language ? " and language" : "");
}

Status ConformWrites(const SchemaView& schema, WriteSet& writes) {
  if (schema.empty()) return OkStatus();
  for (auto& [id, tablet] : writes.tablets) {
    const PredicateSchema* predicate = schema.Find(id);
    if (predicate == nullptr) continue;
    Quads erased;
    Quads inserted;
    ConformErasures(*predicate, tablet.erased, erased);
    HG_RETURN_IF_ERROR(ConformInsertions(*predicate, tablet.inserted, inserted));
    tablet = std::move(WriteSet::Of(erased, inserted).tablets[id]);
    if (!predicate->list) {
      HG_ASSIGN_OR_RETURN(tablet.cleared, ReplacedBy(*predicate, tablet.inserted));
    }
  }
  return OkStatus();
}

}  // namespace hopgraph
