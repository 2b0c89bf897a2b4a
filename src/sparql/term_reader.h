#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "base/memory_budget.h"
#include "base/request_context.h"
#include "sparql/lexer.h"
#include "sparql/parameters.h"
#include "term/text_arena.h"

namespace hopgraph::sparql {

// A lexer that also reads the prologue, IRIs and literals, and holds what all parts of one request
// share: its text, its memory and its depth of nesting. After an error, terms are placeholders.
class TermReader : public Lexer {
 public:
  // One more level of nesting, while it lives.
  class Nested {
   public:
    explicit Nested(TermReader& in) : in_(in) { in_.Reach(++in_.depth_); }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --in_.depth_; }

   private:
    TermReader& in_;
  };

  // A chain such as a + b + c, where each operator puts all that came before it one level deeper.
  class Chain {
   public:
    explicit Chain(TermReader& in)
        : in_(in), outer_deepest_(std::exchange(in.deepest_, in.depth_)) {}
    Chain(const Chain&) = delete;
    Chain& operator=(const Chain&) = delete;
    ~Chain() { in_.deepest_ = std::max(in_.deepest_, outer_deepest_); }

    void Lengthen() { in_.Reach(in_.deepest_ + 1); }

   private:
    TermReader& in_;
    const size_t outer_deepest_;
  };

  // `parameters` may be null.
  TermReader(std::string_view text, std::string_view base_iri, const Parameters* parameters,
             RequestContext& context, Reservation& memory)
      : Lexer(text, parameters != nullptr && !parameters->empty()),
        parameters_(parameters),
        context_(context),
        memory_(memory),
        base_(base_iri) {}

  void ReadPrologue();
  // The declarations in force, as SPARQL.
  std::string Prologue() const;
  const std::string& base() const { return base_; }

  // A parameter counts as an IRI here; reading it as one checks that.
  bool AtIri() const {
    return At(TokenType::kIri) || At(TokenType::kPrefixedName) || At(TokenType::kParameter);
  }
  // The keyword "a", which alone is case-sensitive.
  bool AtTypeKeyword() const { return token().source == "a"; }
  bool AtConstant() const {
    return AtIri() || At(TokenType::kString) || At(TokenType::kNumber) || At("TRUE") || At("FALSE");
  }

  // The text of these terms is in arena().
  Term ReadIri();
  Term ReadPredicate();  // An IRI or "a".
  Term ReadConstant();   // An IRI or a literal.
  Term Name(std::string_view name);
  const std::shared_ptr<TextArena>& arena() const { return arena_; }

  // These two are for the current token, a parameter, and do not advance. The terms last only as
  // long as the parse; Keep copies one to arena().
  const Column& ParameterTerms();
  Term ParameterTerm();
  Term Keep(Term term);
  // How often a parameter has been read.
  size_t parameter_uses() const { return parameter_uses_; }
  Status CheckParametersUsed() const;

  // The value of NOW(), which is the same throughout a request.
  Term Now();

  // Counts memory that the result holds. Prefixes and abbreviations let it far outgrow the text.
  void Charge(size_t bytes) {
    unreserved_ += bytes;
    if (unreserved_ >= kChargeStep) [[unlikely]] {
      Reserve();
    }
  }

 private:
  static constexpr size_t kChargeStep = 256 << 10;

  void Reserve();
  void Reach(size_t depth);
  // The result lasts until the next call.
  std::string_view ReadIriText();
  std::string ReadDeclaredIri();
  Term ReadString();

  const Parameters* const parameters_;
  std::set<const Column*> used_parameters_;
  size_t parameter_uses_ = 0;
  RequestContext& context_;
  Reservation& memory_;
  size_t unreserved_ = 0;
  size_t depth_ = 0;
  size_t deepest_ = 0;
  std::string base_;
  absl::flat_hash_map<std::string_view, std::string> prefixes_;
  std::shared_ptr<TextArena> arena_ = std::make_shared<TextArena>();
  std::string iri_;
  std::string lexical_;
  Term now_;
};

}  // namespace hopgraph::sparql
