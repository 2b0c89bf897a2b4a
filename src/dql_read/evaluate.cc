#include "dql_read/evaluate.h"

#include <iterator>

#include "dql_read/block_order.h"
#include "dql_read/comparisons.h"
#include "dql_read/encoders.h"
#include "dql_read/schema_query.h"
#include "dql_read/shortest.h"
#include "dql_read/traversal.h"
#include "dql_read/variables.h"

namespace hopgraph::dql {
namespace {

// What a block gave: `root` if it has a function, and otherwise a total for each of its fields.
struct BlockResult {
  Output root;
  std::vector<OwnedTerm> totals;
};

class Evaluation {
 public:
  Evaluation(Session& session, const std::vector<Field>& blocks)
      : session_(session), blocks_(blocks), results_(blocks.size()) {}

  Status Run() {
    HG_ASSIGN_OR_RETURN(const std::vector<size_t> order, OrderBlocks(blocks_));
    for (const size_t index : order) {
      HG_RETURN_IF_ERROR(At(blocks_[index].place, RunBlock(blocks_[index], results_[index])));
    }
    return OkStatus();
  }

  Status PutJson(bool debug, ReplyText& out) const {
    for (size_t index = 0; index < blocks_.size(); ++index) {
      const Field& block = blocks_[index];
      if (!IsShown(block)) continue;
      if (block.root) {
        HG_RETURN_IF_ERROR(PutJsonBlock(session_, results_[index].root, debug, out));
        continue;
      }
      out.PutKey(block.alias);
      out.Put('[');
      for (size_t i = 0; i < block.children.size(); ++i) {
        if (block.normalize && block.children[i].alias.empty()) continue;
        out.Put('{');
        out.PutKey(KeyOf(block.children[i]));
        out.PutValue(results_[index].totals[i].get());
        out.Close('}');
      }
      out.Close(']');
    }
    return PutPaths(paths_, out);
  }

  Status PutRdf(ReplyText& out) const {
    if (!paths_.empty()) return InvalidArgument("RDF output cannot hold shortest paths");
    for (size_t index = 0; index < blocks_.size(); ++index) {
      if (IsShown(blocks_[index]) && blocks_[index].root) {
        HG_RETURN_IF_ERROR(PutRdfBlock(results_[index].root, out));
      }
    }
    return OkStatus();
  }

 private:
  Status RunBlock(const Field& block, BlockResult& result) {
    if (block.shortest) {
      HG_ASSIGN_OR_RETURN(std::vector<FoundPath> paths, FindShortestPaths(session_, block));
      std::ranges::move(paths, std::back_inserter(paths_));
    } else if (block.root) {
      HG_ASSIGN_OR_RETURN(result.root, Traverse(session_, block, levels_));
    } else {
      for (const Field& field : block.children) {
        HG_ASSIGN_OR_RETURN(result.totals.emplace_back(), ComputeTotal(session_, field));
      }
    }
    return OkStatus();
  }

  Session& session_;
  const std::vector<Field>& blocks_;
  Levels levels_;
  std::vector<BlockResult> results_;
  std::vector<FoundPath> paths_;
};

}  // namespace

StatusOr<Answer> Evaluate(Engine& engine, const Document& document, const AnswerOptions& options,
                          Reservation& memory) {
  Session session(engine, memory);
  Evaluation evaluation(session, document.blocks);
  HG_RETURN_IF_ERROR(evaluation.Run());
  ReplyText out(session);
  HG_RETURN_IF_ERROR(out.Tick(1));
  if (options.format == ReplyFormat::kRdf && !document.schema) {
    HG_RETURN_IF_ERROR(evaluation.PutRdf(out));
  } else {
    out.Put('{');
    HG_RETURN_IF_ERROR(document.schema ? PutSchema(session, *document.schema, out)
                                       : evaluation.PutJson(options.debug, out));
    out.Close('}');
    out.Truncate(out.size() - 1);
  }
  return std::move(session).Finish(std::move(out.text()));
}

StatusOr<bool> Holds(const Condition& condition, const Variables& variables) {
  if (condition.type == Condition::Type::kFunction) {
    const Function& function = condition.function;
    if (function.source.type != Source::Type::kLength) {
      return ErrorAt(function.place, "a condition can compare only len() of a variable");
    }
    size_t length = 0;
    if (const auto found = variables.find(function.source.variable); found != variables.end()) {
      length = found->second.total.get().bound() ? 1 : found->second.nodes.size();
    }
    return CompareLength(function, length);
  }
  size_t satisfied = 0;
  for (const Condition& part : condition.parts) {
    HG_ASSIGN_OR_RETURN(const bool holds, Holds(part, variables));
    satisfied += holds ? 1 : 0;
  }
  if (condition.type == Condition::Type::kNot) return satisfied == 0;
  return condition.type == Condition::Type::kOr ? satisfied > 0
                                                : satisfied == condition.parts.size();
}

}  // namespace hopgraph::dql
