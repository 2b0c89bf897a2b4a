#include "sparql/term_reader.h"

#include <chrono>

#include "sparql/limits.h"
#include "term/iri.h"
#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph::sparql {

void TermReader::ReadPrologue() {
  while (true) {
    if (Accept("BASE")) {
      base_ = ReadDeclaredIri();
    } else if (Accept("PREFIX")) {
      if (!At(TokenType::kPrefixedName) || !token().value.empty()) {
        FailExpecting("a prefix such as 'ex:'");
      }
      const std::string_view prefix = token().qualifier;
      Advance();
      prefixes_[prefix] = ReadDeclaredIri();
    } else {
      return;
    }
  }
}

std::string TermReader::ReadDeclaredIri() {
  if (!At(TokenType::kIri)) FailExpecting("an IRI between '<' and '>'");
  return std::string(ReadIriText());
}

std::string TermReader::Prologue() const {
  std::string text = base_.empty() ? "" : fmt::format("BASE <{}>\n", base_);
  for (const auto& [prefix, iri] : prefixes_) text += fmt::format("PREFIX {}: <{}>\n", prefix, iri);
  return text;
}

std::string_view TermReader::ReadIriText() {
  if (At(TokenType::kPrefixedName)) {
    if (const auto found = prefixes_.find(token().qualifier); found != prefixes_.end()) {
      iri_.assign(found->second).append(token().value);
    } else {
      Fail(fmt::format("the prefix '{}:' is not declared", token().qualifier));
    }
  } else if (At(TokenType::kParameter)) {
    if (const Term term = ParameterTerm(); term.kind == Kind::kName) {
      iri_ = term.text().value();
    } else {
      Fail(fmt::format("{} must be an IRI here", token().source));
    }
  } else if (!At(TokenType::kIri)) {
    FailExpecting("an IRI");
  } else if (IsAbsoluteIri(token().value)) {
    iri_ = token().value;
  } else if (StatusOr<std::string> resolved = ResolveIri(base_, token().value); resolved.ok()) {
    iri_ = *std::move(resolved);
  } else {
    Fail(Message(resolved.status()));
  }
  if (!status().ok()) return {};
  if (const Status valid = CheckIri(iri_); !valid.ok()) Fail(Message(valid));
  Charge(Text::Footprint(iri_.size()));
  Advance();
  return iri_;
}

Term TermReader::Name(std::string_view name) {
  Charge(Text::Footprint(name.size()));
  return arena_->Make(Kind::kName, name);
}

Term TermReader::ReadIri() { return arena_->Make(Kind::kName, ReadIriText()); }

Term TermReader::ReadPredicate() {
  if (!AtTypeKeyword()) return ReadIri();
  Advance();
  return Name(rdf::kType);
}

Term TermReader::ReadString() {
  lexical_ = token().value;
  Charge(Text::Footprint(lexical_.size()));
  Advance();
  if (At(TokenType::kLanguageTag)) {
    const Term literal = arena_->Make(Kind::kLangString, lexical_, token().value);
    Advance();
    return literal;
  }
  return MakeLiteral(lexical_, Accept("^^") ? ReadIriText() : "", *arena_);
}

Term TermReader::ReadConstant() {
  if (At(TokenType::kString)) return ReadString();
  if (At(TokenType::kParameter)) {
    const Term value = Keep(ParameterTerm());
    Advance();
    return value;
  }
  if (Accept("TRUE")) return Term::Boolean(true);
  if (Accept("FALSE")) return Term::Boolean(false);
  if (!At(TokenType::kNumber)) return ReadIri();
  const Term number = MakeLiteral(token().value, token().qualifier, *arena_);
  if (HasText(number.kind)) Charge(number.text().footprint());
  Advance();
  return number;
}

const Column& TermReader::ParameterTerms() {
  static const Column kNone;
  const auto found = parameters_->find(token().value);
  if (found == parameters_->end()) {
    Fail(fmt::format("no value is given for {}", token().source));
    return kNone;
  }
  ++parameter_uses_;
  used_parameters_.insert(&found->second);
  return found->second;
}

Term TermReader::ParameterTerm() {
  const Column& terms = ParameterTerms();
  if (terms.size() == 1 && terms[0].bound()) return terms[0];
  Fail(fmt::format("{} must be one IRI or literal here", token().source));
  return Term::Boolean(false);
}

Term TermReader::Keep(Term term) {
  if (!HasText(term.kind)) return term;
  Charge(term.text().footprint());
  return arena_->Copy(term);
}

Status TermReader::CheckParametersUsed() const {
  if (parameters_ == nullptr) return OkStatus();
  for (const auto& [name, terms] : *parameters_) {
    if (!used_parameters_.contains(&terms)) {
      return InvalidArgument("a value is given for ${}, which the request does not use", name);
    }
  }
  return OkStatus();
}

Term TermReader::Now() {
  if (!now_.bound()) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    now_ = Term::Signed(Kind::kDateTime, now / std::chrono::microseconds(1));
  }
  return now_;
}

void TermReader::Reserve() {
  Status status = WithContext(memory_.Grow(std::exchange(unreserved_, 0)), "parsing the request");
  status.Update(context_.Check());
  if (!status.ok()) Abort(std::move(status));
}

void TermReader::Reach(size_t depth) {
  deepest_ = std::max(deepest_, depth);
  if (depth > kMaxNesting) {
    Fail(fmt::format("brackets and chained operators nest more than {} levels deep", kMaxNesting));
  }
}

}  // namespace hopgraph::sparql
