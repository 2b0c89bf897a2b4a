// What the result of a query could depend on. It goes by what the patterns say, not by what they
// find, so that an empty answer is covered too.
#pragma once

#include <absl/functional/function_ref.h>

#include "plan/relation.h"

namespace hopgraph {

// Statements, in every graph. Nodes may be names or ids, and an unbound term stands for any.
struct PatternRead {
  Term predicate;
  Term subject;
  Term object;
  // In place of an unbound term: the only ones that count, as VALUES gives them. Or null.
  const Column* subjects = nullptr;
  const Column* objects = nullptr;
};

void ForEachRead(const Relation& relation, absl::FunctionRef<void(const PatternRead&)> visit);

// Is told of each query of a request, one at a time.
class ReadObserver {
 public:
  virtual ~ReadObserver() = default;
  virtual void Add(const Relation& relation) = 0;
};

}  // namespace hopgraph
