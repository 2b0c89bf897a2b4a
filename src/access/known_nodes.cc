#include "access/known_nodes.h"

#include "planner/run_query.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

constexpr Var kNode = 0;
constexpr Var kPredicate = 1;
constexpr Var kOther = 2;
constexpr Var kGraph = 3;

Filter Lacks(const TriplePattern& pattern) {
  const Expression exists{.op = Op::kExists,
                          .pattern = std::make_shared<Relation>(Relation{{pattern}})};
  return {{.op = Op::kNot, .arguments = {exists}}};
}

// The first of `nodes` that is neither a subject nor an object, in any graph.
Query FirstUnmentioned(Column nodes) {
  const size_t count = nodes.size();
  Relation relation{{Values{{kNode}, {std::move(nodes)}, count}}};
  for (const GraphScope& graph : {GraphScope{}, GraphScope{GraphScope::Type::kNamed, kGraph}}) {
    relation.clauses.emplace_back(Lacks({kNode, kPredicate, kOther, graph}));
    relation.clauses.emplace_back(Lacks({kOther, kPredicate, kNode, graph}));
  }
  relation.clauses.emplace_back(Slice{.limit = 1});
  return {std::move(relation), {kNode}, {"node", "p", "other", "g"}, /*own_check=*/true};
}

}  // namespace

Status CheckNamedNodesAreShown(RequestContext& context, Snapshot& snapshot,
                               std::span<const NodeId> nodes) {
  Column named;
  for (const NodeId node : nodes) {
    if (!IsUidNode(node)) named.Append(Term::Node(node));
  }
  const auto refuse = [](std::span<const Column* const> columns, size_t count) -> Status {
    if (count == 0) return OkStatus();
    return InvalidArgument(
        "the uid {:#x} is kept for a node with an IRI, and no committed statement that you may "
        "read has it; give the IRI instead",
        UidOfNode((*columns[0])[0].payload));
  };
  return RunQuery(context, snapshot, snapshot, FirstUnmentioned(std::move(named)), {}, refuse)
      .status();
}

}  // namespace hopgraph
