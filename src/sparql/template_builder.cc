#include "sparql/template_builder.h"

#include <utility>

namespace hopgraph::sparql {

TemplateTerm TemplateBuilder::Variable() {
  const auto [entry, is_new] = columns_.try_emplace(parser_.ReadVariable());
  if (is_new) {
    entry->second = {static_cast<uint32_t>(outputs_.size())};
    outputs_.push_back(entry->first);
  }
  return entry->second;
}

TemplateTerm TemplateBuilder::Labelled(std::string_view label) {
  const auto [entry, is_new] = labels_.try_emplace(label);
  if (is_new) entry->second = Anonymous();
  return entry->second;
}

TemplateTerm TemplateBuilder::Anonymous() {
  if (!allows_blank_nodes) in_.Fail("a blank node cannot be deleted by label; use a variable");
  return FreshNode{template_.fresh_nodes++};
}

TemplateTerm TemplateBuilder::ReadVerb() {
  return in_.At(TokenType::kVariable) ? Variable() : Constant(in_.ReadPredicate());
}

void TemplateBuilder::Add(const Node& subject, const Node& predicate, const Node& object) {
  template_.quads.push_back({subject, predicate, object, graph});
  in_.Charge(2 * sizeof(template_.quads[0]));
}

Template TemplateBuilder::TakeTemplate() { return std::exchange(template_, {}); }

Relation TemplateBuilder::AsPatterns(const Template& statements) {
  parser_.CountElements(statements.quads.size());
  if (!in_.status().ok()) return {};
  std::vector<Var> blank_nodes(statements.fresh_nodes);
  for (Var& variable : blank_nodes) variable = parser_.HiddenVariable("node");
  const auto operand = [&](const TemplateTerm& term) -> Operand {
    if (const auto* column = std::get_if<OutputColumn>(&term)) return outputs_[column->index];
    if (const auto* node = std::get_if<FreshNode>(&term)) return blank_nodes[node->index];
    return std::get<OwnedTerm>(term);
  };
  Relation relation;
  for (const auto& [subject, predicate, object, name] : statements.quads) {
    const auto* constant = std::get_if<OwnedTerm>(&name);
    const bool is_default = constant != nullptr && !constant->get().bound();
    relation.clauses.emplace_back(
        TriplePattern{operand(subject), operand(predicate), operand(object),
                      is_default ? GraphScope{} : NamedGraph(operand(name))});
  }
  return relation;
}

}  // namespace hopgraph::sparql
