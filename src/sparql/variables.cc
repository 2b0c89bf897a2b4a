#include "sparql/variables.h"

#include <fmt/core.h>

#include <utility>

namespace hopgraph::sparql {

Variables::Variables() {
  constexpr size_t kUsual = 14;
  names_.reserve(kUsual);
  variables_.reserve(kUsual);
  labels_.reserve(kUsual);
  declarations_.reserve(2 * kUsual);
}

Var Variables::Add(std::string label) {
  labels_.push_back(std::move(label));
  variables_.emplace_back();
  return static_cast<Var>(size() - 1);
}

Var Variables::Named(std::string_view name) {
  const auto [entry, is_new] = names_.try_emplace(name);
  if (is_new) entry->second = Add(std::string(name));
  ++variables_[entry->second].mentions;
  return entry->second;
}

Var Variables::Hidden(std::string_view role) { return Add(fmt::format("_{}{}", role, size())); }

Variables::Names Variables::HideAllBut(std::span<const std::string_view> shared) {
  Names inner;
  for (const std::string_view name : shared) inner[name] = Named(name);
  return std::exchange(names_, std::move(inner));
}

void Variables::Declare(Var variable) {
  declarations_.push_back({variable, variables_[variable].declared});
  variables_[variable].declared = declarations_.size();
}

std::vector<Var> Variables::AllInScope(size_t mark) const {
  std::vector<Var> found;
  for (const Declaration& declaration : std::span(declarations_).subspan(mark)) {
    if (declaration.previous <= mark) found.push_back(declaration.variable);
  }
  return found;
}

void Variables::EndScope(size_t mark) {
  for (; declarations_.size() > mark; declarations_.pop_back()) {
    variables_[declarations_.back().variable].declared = declarations_.back().previous;
  }
}

}  // namespace hopgraph::sparql
