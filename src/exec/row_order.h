#pragma once

#include "expr/evaluator.h"
#include "plan/batch.h"
#include "plan/pipeline.h"

namespace hopgraph {

// The numbers of the rows in the order of `sort`, with ties in their present order. Leaves out
// those past its limit, except that a partition may keep rows that tie on the first key. Every
// variable of `sort` must have a column. The caller reserves the memory.
StatusOr<Selection> OrderRows(const EvaluationContext& evaluation, const Batch& rows,
                              const TopSort& sort);

}  // namespace hopgraph
