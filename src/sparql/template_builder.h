#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "sparql/query_parser.h"
#include "sparql/request.h"

namespace hopgraph::sparql {

// Turns triples into the templates of one query, for TriplesParser.
class TemplateBuilder {
 public:
  using Node = TemplateTerm;
  static constexpr bool kAllowsPaths = false;

  TemplateBuilder(TermReader& in, QueryParser& parser) : in_(in), parser_(parser) {}

  static Node Constant(Term term) { return OwnedTerm(term); }
  static Node Link(Term predicate) { return Constant(predicate); }
  Node Variable();
  Node Labelled(std::string_view label);
  Node Anonymous();
  Node ReadVerb();
  void Add(const Node& subject, const Node& predicate, const Node& object);

  // Returns what was added since the last call.
  Template TakeTemplate();
  // The variables that the templates' output columns stand for.
  const std::vector<Var>& outputs() const { return outputs_; }
  // The template as a group of patterns, for the short forms that write it only once.
  Relation AsPatterns(const Template& statements);

  Node graph;
  bool allows_blank_nodes = true;

 private:
  TermReader& in_;
  QueryParser& parser_;
  Template template_;
  std::vector<Var> outputs_;
  absl::flat_hash_map<Var, OutputColumn> columns_;
  absl::flat_hash_map<std::string_view, Node> labels_;
};

}  // namespace hopgraph::sparql
