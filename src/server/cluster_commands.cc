#include "server/cluster_commands.h"

#include "cluster/administration.h"
#include "server/cluster_reports.h"
#include "term/typed_names.h"

namespace hopgraph {
namespace {

StatusOr<NodeId> FindNamedNode(RequestContext& context, Cluster& cluster, const std::string& iri) {
  HG_ASSIGN_OR_RETURN(const auto snapshot, cluster.TakeSnapshot(context));
  HG_ASSIGN_OR_RETURN(const Column id,
                      snapshot->names().ToIds(context, Column::Repeat(OwnedTerm::Name(iri), 1),
                                              snapshot->id_limit()));
  if (id.kind(0) != Kind::kNode) return InvalidArgument("nothing is named <{}>", iri);
  return id[0].payload;
}

StatusOr<NodeId> FindOrderedPredicate(RequestContext& context, Cluster& cluster,
                                      std::string_view name) {
  if (name == kDictionaryLabel) return kDictionary;
  if (name == kGraphRegistryLabel) return kGraphRegistry;
  return FindNamedNode(context, cluster, IriOfTypedPredicate(name));
}

StatusOr<ServerId> FindStorageNode(std::span<const ServerStatus> servers, std::string_view name) {
  // An address may have passed to a newer node.
  const auto named =
      std::find_if(servers.rbegin(), servers.rend(), [&](const ServerStatus& server) {
        return name == server.address || name == std::to_string(server.id);
      });
  if (named != servers.rend()) return named->id;
  return InvalidArgument("no storage node has the id or address '{}'", name);
}

StatusOr<Order> OrderOf(RequestContext& context, Cluster& cluster, const ClusterRequest& request,
                        Order::Action action) {
  Order order{action};
  if (action == Order::Action::kMove || action == Order::Action::kSplit) {
    HG_ASSIGN_OR_RETURN(order.predicate, FindOrderedPredicate(context, cluster, request.predicate));
  }
  if (!request.subject.empty() && !(order.subject = ParseUid(request.subject))) {
    HG_ASSIGN_OR_RETURN(
        order.subject,
        FindNamedNode(context, cluster, std::string(WithoutBrackets(request.subject))));
  }
  if (action == Order::Action::kSplit || action == Order::Action::kRebalance) return order;
  HG_ASSIGN_OR_RETURN(const auto servers, cluster.ListServers(context));
  HG_ASSIGN_OR_RETURN(order.node, FindStorageNode(servers, request.node));
  if (!request.from.empty()) {
    HG_ASSIGN_OR_RETURN(order.from, FindStorageNode(servers, request.from));
  }
  return order;
}

// A report matters most when nodes are down, so what cannot be named goes by its uid.
template <class Pieces>
NodeLabels LabelPieces(RequestContext& context, Cluster& cluster, const Pieces& pieces) {
  NodeLabels labels;
  Column nodes;
  for (const auto& entry : pieces) {
    for (const NodeId node : {entry.piece.tablet.predicate, entry.piece.subjects.first}) {
      if (node >= kFirstNodeId && !IsUidNode(node)) nodes.Append(Term::Node(node));
    }
  }
  RequestContext brief(context.budget(), RequestContext::Clock::now() + std::chrono::seconds(3),
                       context.space());
  const auto snapshot = cluster.TakeSnapshot(brief);
  if (!snapshot.ok()) return labels;
  Selection bound;
  for (uint32_t row = 0; row < nodes.size(); ++row) {
    if (nodes[row].payload < (*snapshot)->id_limit()) bound.push_back(row);
  }
  nodes = nodes.Gather(bound);
  const StatusOr<Column> names = (*snapshot)->names().ToNames(brief, nodes);
  for (size_t row = 0; names.ok() && row < nodes.size(); ++row) {
    if ((*names)[row].is_blank_name()) continue;
    labels[nodes[row].payload] = (*names)[row].text().value();
  }
  return labels;
}

}  // namespace

StatusOr<ClusterReply> RunClusterCommand(RequestContext& context, Cluster& cluster,
                                         const ClusterRequest& request) {
  Administration* const administration = cluster.administration();
  if (administration == nullptr) {
    return FailedPrecondition("this server is one process on its own, and not part of a cluster");
  }
  const auto carry = [&](Order::Action action) -> StatusOr<ClusterReply> {
    HG_ASSIGN_OR_RETURN(const Order order, OrderOf(context, cluster, request, action));
    HG_RETURN_IF_ERROR(administration->Carry(context, order));
    return ClusterReply();
  };
  switch (request.action) {
    case ClusterRequest::Action::kStatus: {
      HG_ASSIGN_OR_RETURN(const ClusterStatus status, administration->Survey(context));
      return ClusterReply{
          PrintClusterStatus(status, LabelPieces(context, cluster, status.pieces), request.json)};
    }
    case ClusterRequest::Action::kVerify: {
      HG_ASSIGN_OR_RETURN(const Verification result, administration->Verify(context));
      const NodeLabels labels = LabelPieces(context, cluster, result.pieces);
      return ClusterReply{PrintVerification(result, labels, request.json), FindingOf(result)};
    }
    case ClusterRequest::Action::kMove:
      return carry(Order::Action::kMove);
    case ClusterRequest::Action::kSplit:
      return carry(Order::Action::kSplit);
    case ClusterRequest::Action::kDrain:
      return carry(Order::Action::kDrain);
    case ClusterRequest::Action::kCancelDrain:
      return carry(Order::Action::kCancelDrain);
    case ClusterRequest::Action::kRebalance:
      return carry(Order::Action::kRebalance);
  }
  return Internal("a cluster command has no action");
}

}  // namespace hopgraph
