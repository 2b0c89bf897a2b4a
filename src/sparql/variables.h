#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/expression.h"

namespace hopgraph::sparql {

// Numbers the variables of one query and follows which are in scope. The names given to it must
// outlive it.
class Variables {
 public:
  using Names = absl::flat_hash_map<std::string_view, Var>;

  Variables();

  size_t size() const { return variables_.size(); }
  Var Named(std::string_view name);
  // A variable that no name reaches. `role` labels it in plans.
  Var Hidden(std::string_view role);
  const std::string& label(Var variable) const { return labels_[variable]; }
  std::vector<std::string> TakeLabels() { return std::move(labels_); }
  // How often Named has returned it.
  size_t mentions(Var variable) const { return variables_[variable].mentions; }

  // Gives every name but `shared` a new meaning, until Restore gets the result.
  Names HideAllBut(std::span<const std::string_view> shared);
  void Restore(Names outer) { names_ = std::move(outer); }

  // A scope is all that was declared since a Mark.
  size_t Mark() const { return declarations_.size(); }
  void Declare(Var variable);
  bool InScope(size_t mark, Var variable) const { return variables_[variable].declared > mark; }
  // In the order of their first declarations.
  std::vector<Var> AllInScope(size_t mark) const;
  // Forgets the declarations since `mark`, which bind nothing outside their own pattern.
  void EndScope(size_t mark);

 private:
  // Declarations are numbered from 1, so that 0 means none.
  struct Variable {
    size_t mentions = 0;
    size_t declared = 0;
  };
  struct Declaration {
    Var variable;
    size_t previous;  // Of the same variable.
  };

  Var Add(std::string label);

  Names names_;
  std::vector<Variable> variables_;
  std::vector<std::string> labels_;
  std::vector<Declaration> declarations_;
};

}  // namespace hopgraph::sparql
