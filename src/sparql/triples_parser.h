#pragma once

#include <string_view>

#include "sparql/term_reader.h"
#include "term/vocabulary.h"

namespace hopgraph::sparql {

// The abbreviations that patterns, templates and data share: ';', ',', [...] and (...).
// A builder says what their parts become:
//   Node Constant(Term), Variable(), Labelled(label), Anonymous();  Variable reads its token.
//   Verb ReadVerb(), Link(Term predicate);
//   void Add(const Node& subject, const Verb&, const Node& object);
//   static constexpr bool kAllowsPaths;
//   static constexpr bool kAllowsWeights = true;  only if a literal may stand as a verb.
template <class Builder>
class TriplesParser {
 public:
  TriplesParser(TermReader& in, Builder& builder) : in_(in), builder_(builder) {}

  // Reads statements for as long as there are some, with a '.' after all but the last.
  void ParseBlock() {
    while (AtNode()) {
      bool made_triples = false;
      const Node subject = ParseNode(made_triples);
      if (!made_triples || AtVerb()) ParseProperties(subject);
      if (in_.Accept(".")) continue;
      if (AtNode()) in_.FailExpecting("'.', ';', ',' or '}'");
      return;
    }
  }

  bool AtNode() const {
    return in_.At(TokenType::kVariable) || in_.AtConstant() || in_.At(TokenType::kBlankLabel) ||
           in_.At("[") || in_.At("(");
  }

 private:
  using Node = typename Builder::Node;

  bool AtVerb() const {
    return in_.AtIri() || in_.At(TokenType::kVariable) || in_.AtTypeKeyword() ||
           (requires { Builder::kAllowsWeights; } && in_.AtConstant()) ||
           (Builder::kAllowsPaths && (in_.At("^") || in_.At("!") || in_.At("(")));
  }

  void ParseProperties(const Node& subject) {
    if (!AtVerb()) in_.FailExpecting("a predicate");
    while (AtVerb()) {
      const auto verb = builder_.ReadVerb();
      do {
        builder_.Add(subject, verb, ParseObject());
      } while (in_.Accept(","));
      if (!in_.At(";")) return;
      while (in_.At(";")) in_.Advance();
    }
  }

  Node ParseObject() {
    if (!AtNode()) in_.FailExpecting("an IRI, a literal, a variable or a blank node");
    bool made_triples = false;
    return ParseNode(made_triples);
  }

  Node ParseNode(bool& made_triples) {
    if (in_.At(TokenType::kVariable)) return builder_.Variable();
    if (in_.At(TokenType::kBlankLabel)) {
      Node node = builder_.Labelled(in_.token().value);
      in_.Advance();
      return node;
    }
    if (in_.At("[")) {
      const TermReader::Nested nested(in_);
      Node node = builder_.Anonymous();
      in_.Advance();
      made_triples = !in_.At("]");
      if (made_triples) ParseProperties(node);
      in_.Expect("]");
      return node;
    }
    if (!in_.Accept("(")) return builder_.Constant(in_.ReadConstant());
    made_triples = !in_.Accept(")");
    return made_triples ? ParseCollection() : builder_.Constant(in_.Name(rdf::kNil));
  }

  Node ParseCollection() {
    const TermReader::Nested nested(in_);
    const auto first = builder_.Link(in_.Name(rdf::kFirst));
    const auto rest = builder_.Link(in_.Name(rdf::kRest));
    Node head = builder_.Anonymous();
    Node cell = head;
    builder_.Add(cell, first, ParseObject());
    while (AtNode()) {
      Node next = builder_.Anonymous();
      builder_.Add(cell, rest, next);
      cell = std::move(next);
      builder_.Add(cell, first, ParseObject());
    }
    builder_.Add(cell, rest, builder_.Constant(in_.Name(rdf::kNil)));
    in_.Expect(")");
    return head;
  }

  TermReader& in_;
  Builder& builder_;
};

// Reads '{', triples and GRAPH blocks, and '}'. The builder also has a member `Node graph`.
template <class Builder>
void ParseQuads(TermReader& in, Builder& builder) {
  TriplesParser triples(in, builder);
  const auto outer_graph = builder.graph;
  in.Expect("{");
  triples.ParseBlock();
  while (in.Accept("GRAPH")) {
    builder.graph =
        in.At(TokenType::kVariable) ? builder.Variable() : builder.Constant(in.ReadIri());
    in.Expect("{");
    triples.ParseBlock();
    in.Expect("}");
    in.Accept(".");
    builder.graph = outer_graph;
    triples.ParseBlock();
  }
  in.Expect("}");
}

}  // namespace hopgraph::sparql
