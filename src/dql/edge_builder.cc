#include "dql/edge_builder.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/conversion.h"
#include "dql/size_limits.h"
#include "formats/lexical.h"
#include "term/iri.h"
#include "term/uid.h"

namespace hopgraph::dql {
namespace {

bool IsBcryptHash(std::string_view text) { return text.size() == 60 && text.starts_with("$2"); }

}  // namespace

Status CheckPredicateName(std::string_view name) {
  if (name.empty()) return InvalidArgument("a predicate's name cannot be empty");
  if (name == "uid") return InvalidArgument("uid is reserved, and cannot be a predicate");
  if (name.starts_with('~')) {
    return InvalidArgument("{} is a reverse edge; write the forward one", Excerpt(name));
  }
  if (name.size() > kMaxPredicateBytes) {
    return InvalidArgument("a predicate's name is longer than the limit of {} bytes",
                           kMaxPredicateBytes);
  }
  if (std::ranges::any_of(name, [](char c) { return IsForbiddenInIri(static_cast<uint8_t>(c)); })) {
    return InvalidArgument(R"(the predicate "{}" holds a blank or one of < > " {{ }} | ^ ` \)",
                           Excerpt(name));
  }
  return OkStatus();
}

Status CheckNamespace(std::string_view label) {
  const std::optional<uint64_t> number = ParseUnsigned(label);
  if (!number)
    return InvalidArgument("expected a namespace such as 0x0, found \"{}\"", Excerpt(label));
  if (*number == 0) return OkStatus();
  return InvalidArgument("this belongs to namespace {}, and only namespace 0x0 is supported",
                         Excerpt(label));
}

EdgeBuilder::EdgeBuilder(Edges& edges) : edges_(edges), arena_(edges.objects.arena()) {
  // One arena serves all columns, and each of them keeps it alive.
  for (Column* column : {&edges.subjects, &edges.predicates, &edges.languages, &edges.facets}) {
    column->RetainOwnersOf(edges.objects);
  }
}

StatusOr<Term> EdgeBuilder::Node(std::string_view name) {
  if (name.starts_with("_:") && name.size() > 2) return arena_.Make(Kind::kName, name);
  if (const std::optional<NodeId> node = ParseUid(name)) return Term::Node(*node);
  if (ParseUnsigned(name) == 0) return InvalidArgument("no node has the uid 0");
  if (IsAbsoluteIri(name)) {
    HG_RETURN_IF_ERROR(CheckIri(name));
    return arena_.Make(Kind::kName, name);
  }
  if (from_file() && !name.empty()) {
    // The brackets keep <a> apart from _:a.
    label_.assign("_:<").append(name).push_back('>');
    return arena_.Make(Kind::kName, label_);
  }
  return InvalidArgument("expected a uid such as 0x1f or a blank node such as _:a, found \"{}\"",
                         Excerpt(name));
}

StatusOr<EdgeBuilder::Predicate> EdgeBuilder::FindPredicate(std::string_view name) {
  if (const auto known = predicates_.find(name); known != predicates_.end()) return known->second;
  const std::string_view key = arena_.Make(Kind::kString, name).text().value();
  Predicate predicate;
  if (const size_t at = name.rfind('@'); at != std::string_view::npos) {
    const std::string_view language = name.substr(at + 1);
    if (IsLanguageTag(language)) predicate.language = arena_.Make(Kind::kString, language);
    if (predicate.language.bound() || language.empty()) name = name.substr(0, at);
  }
  HG_RETURN_IF_ERROR(CheckPredicateName(name));
  predicate.name = arena_.Make(Kind::kString, name);
  predicates_.emplace(key, predicate);
  return predicate;
}

StatusOr<EdgeBuilder::Object> EdgeBuilder::Literal(std::string_view text, ValueType type) {
  // An export gives passwords as their hashes.
  if (type == ValueType::kPassword && IsBcryptHash(text)) {
    return Object{arena_.Make(Kind::kTyped, text, datatype::kPassword), type};
  }
  HG_ASSIGN_OR_RETURN(const Term value, Convert(arena_.Make(Kind::kString, text), type, arena_));
  return Object{value, type};
}

Term EdgeBuilder::DateTime(std::string_view text) {
  // Every form begins with a year, so most text is ruled out without making an error.
  constexpr size_t kYear = 4;
  if (text.size() < kYear || !std::ranges::all_of(text.substr(0, kYear), absl::ascii_isdigit) ||
      (text.size() > kYear && text[kYear] != '-')) {
    return {};
  }
  return Convert(arena_.Make(Kind::kString, text), ValueType::kDateTime, arena_).value_or(Term{});
}

Status EdgeBuilder::Add(Term subject, const Predicate& predicate, Object object,
                        std::span<const Facet> facets, uint32_t line) {
  const Term value = object.term;
  const bool is_variable = value.kind == Kind::kTyped && value.text().annotation() == kValueOf;
  if (predicate.language.bound() && value.bound() && value.kind != Kind::kLangString &&
      !is_variable) {
    return InvalidArgument("only a string can have a language");
  }
  edges_.subjects.Append(subject);
  edges_.predicates.Append(predicate.name);
  edges_.objects.Append(value);
  edges_.types.push_back(object.type);
  edges_.languages.Append(value.kind == Kind::kLangString ? Term{} : predicate.language);
  edges_.facets.Append(facets.empty() ? Term{} : PackFacets(facets, arena_));
  edges_.lines.push_back(line);
  return OkStatus();
}

}  // namespace hopgraph::dql
