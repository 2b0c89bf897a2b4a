#include "server/dgraph_grpc.h"

#include <algorithm>

#include "access/authenticator.h"
#include "dql/parser.h"
#include "proto/dgraph.grpc.pb.h"
#include "server/access_call.h"
#include "server/dgraph_nquads.h"
#include "server/dgraph_protocol.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

constexpr uint64_t kMostAllocatedUids = uint64_t{1} << 40;

template <class RequestMessage>
dql::Parameters ParametersOf(const RequestMessage& message) {
  return {message.vars().begin(), message.vars().end()};
}

// Dgraph's Go client asks for the uids of all nodes in the call's metadata.
bool AsksForDebug(const grpc::ServerContext& call) {
  const auto entry = call.client_metadata().find("debug");
  return entry != call.client_metadata().end() && entry->second == "true";
}

template <class RequestMessage>
DqlOptions OptionsOf(const grpc::ServerContext& call, const RequestMessage& message) {
  const bool rdf = message.resp_format() == api::Request::RDF;
  return {.read_only = message.read_only() || message.best_effort(),
          .answer = {rdf ? dql::ReplyFormat::kRdf : dql::ReplyFormat::kJson, AsksForDebug(call)},
          .one_message = true};
}

Status ReadEdges(const std::string& json, const std::string& rdf,
                 const google::protobuf::RepeatedPtrField<api::NQuad>& nquads, dql::Action action,
                 dql::Edges& edges, uint64_t& next_blank) {
  if (!json.empty()) HG_RETURN_IF_ERROR(dql::ParseJsonEdges(json, action, edges, next_blank));
  if (!rdf.empty()) HG_RETURN_IF_ERROR(dql::ParseRdfEdges(rdf, action, edges));
  return ReadNQuads({nquads.data(), static_cast<size_t>(nquads.size())}, action, edges);
}

StatusOr<dql::Request> RequestOf(const api::Request& message) {
  if (message.query().empty() && message.mutations().empty()) {
    return InvalidArgument("the request holds neither a query nor a mutation");
  }
  dql::Request request;
  if (!message.query().empty()) {
    HG_ASSIGN_OR_RETURN(request.query, dql::ParseQuery(message.query(), ParametersOf(message)));
  }
  uint64_t next_blank = 0;
  for (const api::Mutation& given : message.mutations()) {
    dql::Mutation& mutation = request.mutations.emplace_back();
    HG_RETURN_IF_ERROR(ReadEdges(given.delete_json(), given.del_nquads(), given.del(),
                                 dql::Action::kErase, mutation.erase, next_blank));
    HG_RETURN_IF_ERROR(ReadEdges(given.set_json(), given.set_nquads(), given.set(),
                                 dql::Action::kSet, mutation.set, next_blank));
    if (given.cond().find_first_not_of(" \t\r\n") != std::string::npos) {
      HG_ASSIGN_OR_RETURN(mutation.condition, dql::ParseCondition(given.cond()));
    }
  }
  return request;
}

void FillResponse(DqlOutcome outcome, dql::ReplyFormat format, api::Response& response) {
  if (format == dql::ReplyFormat::kRdf) {
    response.set_rdf(std::move(outcome.answer));
  } else {
    response.set_json(outcome.answer.empty() ? "{}" : std::move(outcome.answer));
  }
  response.mutable_txn()->set_start_ts(outcome.transaction);
  response.mutable_txn()->set_commit_ts(outcome.committed_at);
  for (const auto& [label, node] : outcome.new_nodes) {
    AppendUid(node, (*response.mutable_uids())[label]);
  }
  response.mutable_metrics()->mutable_num_uids()->insert(outcome.touched.begin(),
                                                         outcome.touched.end());
}

DqlService& DqlOf(const Visit& visit) { return *visit.backend().coordinator.dql(); }

class DgraphService final : public api::Dgraph::Service {
 public:
  explicit DgraphService(GrpcCalls& calls) : calls_(calls) {}

  grpc::Status Query(grpc::ServerContext* call, const api::Request* message,
                     api::Response* response) override {
    DqlOptions options = OptionsOf(*call, *message);
    options.transaction = message->start_ts();
    options.commit = message->commit_now();
    return Run(*call, message->ByteSizeLong(), options, *response, [&](Visit& visit) {
      visit.Describe(
          message->mutations().empty() ? RequestKind::kDqlQuery : RequestKind::kDqlMutation,
          message->query().empty() ? std::string_view("Query") : message->query());
      visit.PresentTicket(message->hash());
      return RequestOf(*message);
    });
  }

  grpc::Status RunDQL(grpc::ServerContext* call, const api::RunDQLRequest* message,
                      api::Response* response) override {
    DqlOptions options = OptionsOf(*call, *message);
    options.commit = true;
    return Run(*call, message->ByteSizeLong(), options, *response, [&](Visit& visit) {
      visit.Describe(RequestKind::kDqlQuery, message->dql_query());
      return dql::ParseAnyRequest(message->dql_query(), ParametersOf(*message));
    });
  }

  grpc::Status CommitOrAbort(grpc::ServerContext* call, const api::TxnContext* message,
                             api::TxnContext* reply) override {
    return Handle(*call, calls_.query_timeout(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      visit.Describe(RequestKind::kCommit, "CommitOrAbort");
      visit.PresentTicket(message->hash());
      const TransactionId transaction = message->start_ts();
      reply->set_start_ts(transaction);
      reply->set_aborted(message->aborted());
      // Clients also discard a transaction whose first request failed, and that never began.
      if (message->aborted())
        return transaction == 0 ? OkStatus() : DqlOf(visit).Abort(context, transaction);
      if (transaction == 0) return InvalidArgument("a commit needs its transaction's start_ts");
      HG_ASSIGN_OR_RETURN(const uint64_t committed_at, DqlOf(visit).Commit(context, transaction));
      reply->set_commit_ts(committed_at);
      return OkStatus();
    });
  }

  grpc::Status Alter(grpc::ServerContext* call, const api::Operation* message,
                     api::Payload* /*reply*/) override {
    return Handle(*call, Seconds::zero(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      visit.Describe(RequestKind::kAlter, "Alter");
      Reservation memory(context.budget());
      HG_RETURN_IF_ERROR(ReserveForParsing(message->ByteSizeLong(), memory));
      HG_ASSIGN_OR_RETURN(const DqlAlteration alteration, AlterationOf(*message));
      return DqlOf(visit).Alter(context, alteration);
    });
  }

  grpc::Status AllocateIDs(grpc::ServerContext* call, const api::AllocateIDsRequest* message,
                           api::AllocateIDsResponse* reply) override {
    return Handle(*call, calls_.query_timeout(), [&](Visit& visit) -> Status {
      if (message->lease_type() != api::UID) {
        return {absl::StatusCode::kUnimplemented,
                "hopgraph has no leases of timestamps or namespaces"};
      }
      const uint64_t count = message->how_many();
      if (count == 0 || count > kMostAllocatedUids) {
        return InvalidArgument("how_many is from 1 to {}, not {}", kMostAllocatedUids, count);
      }
      HG_ASSIGN_OR_RETURN(const NodeId first,
                          visit.backend().cluster.AllocateNodes(visit.context(), count, {}));
      reply->set_start(UidOfNode(first));
      reply->set_end(UidOfNode(first) + count - 1);
      return OkStatus();
    });
  }

  grpc::Status CheckVersion(grpc::ServerContext* call, const api::Check* /*message*/,
                            api::Version* reply) override {
    return calls_.Handle(*call, Role::kAnyone, calls_.query_timeout(), [&](Visit& visit) {
      visit.Classify(RequestKind::kProbe);
      reply->set_tag(std::string(kDgraphVersion));
      const Status ready = visit.backend().coordinator.Ready();
      return ready.ok() ? ready : Unavailable("{}", Message(ready));
    });
  }

  grpc::Status Login(grpc::ServerContext* call, const api::LoginRequest* message,
                     api::Response* response) override {
    Visit visit(calls_.gate());
    visit.Classify(RequestKind::kLogin);
    const StatusOr<Tokens> tokens = calls_.gate().Login(
        {message->namespace_(), message->userid(), message->password(), message->refresh_token()});
    visit.Finish(tokens.status());
    if (!tokens.ok()) return Verdict(*call, AsDgraphError(tokens.status()));
    api::Jwt jwt;
    jwt.set_access_jwt(tokens->access);
    jwt.set_refresh_jwt(tokens->refresh);
    response->set_json(jwt.SerializeAsString());
    return grpc::Status::OK;
  }

  grpc::Status CreateNamespace(grpc::ServerContext* call, const api::CreateNamespaceRequest*,
                               api::CreateNamespaceResponse* reply) override {
    return Manage(*call, {AccessRequest::Action::kAddNamespace},
                  [&](Namespace space) { reply->set_namespace_(space); });
  }

  grpc::Status DropNamespace(grpc::ServerContext* call, const api::DropNamespaceRequest* message,
                             api::DropNamespaceResponse* /*reply*/) override {
    return Manage(*call, {AccessRequest::Action::kRemoveNamespace, message->namespace_()},
                  [](Namespace) {});
  }

  grpc::Status ListNamespaces(grpc::ServerContext* call, const api::ListNamespacesRequest*,
                              api::ListNamespacesResponse* reply) override {
    return Manage(*call, {AccessRequest::Action::kListNamespaces},
                  [&](Namespace space) { (*reply->mutable_namespaces())[space].set_id(space); });
  }

 private:
  grpc::Status Handle(grpc::ServerContext& call, Seconds timeout,
                      absl::FunctionRef<Status(Visit&)> body) {
    return calls_.Handle(call, Role::kUser, timeout,
                         [&](Visit& visit) { return AsDgraphError(body(visit)); });
  }

  grpc::Status Manage(grpc::ServerContext& call, const AccessRequest& request,
                      absl::FunctionRef<void(Namespace)> report) {
    return Handle(call, calls_.query_timeout(), [&](Visit& visit) -> Status {
      HG_ASSIGN_OR_RETURN(const AccessReply reply, ServeAccessCommand(visit, request));
      for (const Namespace space : reply.spaces) report(space);
      return OkStatus();
    });
  }

  grpc::Status Run(grpc::ServerContext& call, size_t bytes, const DqlOptions& options,
                   api::Response& response,
                   absl::FunctionRef<StatusOr<dql::Request>(Visit&)> parse) {
    return Handle(call, calls_.query_timeout(), [&](Visit& visit) -> Status {
      RequestContext& context = visit.context();
      DgraphLatency latency;
      Reservation memory(context.budget());
      HG_RETURN_IF_ERROR(ReserveForParsing(bytes, memory));
      HG_ASSIGN_OR_RETURN(const dql::Request request, parse(visit));
      latency.EndParsing();
      HG_ASSIGN_OR_RETURN(DqlOutcome outcome, DqlOf(visit).Run(context, request, options, memory));
      // Clients take commit_now to end the transaction, with or without a mutation.
      if (options.commit && options.transaction != 0 && request.mutations.empty()) {
        HG_ASSIGN_OR_RETURN(outcome.committed_at,
                            DqlOf(visit).Commit(context, options.transaction));
      }
      response.mutable_txn()->set_hash(visit.TicketFor(outcome.transaction));
      FillResponse(std::move(outcome), options.answer.format, response);
      api::Latency& reported = *response.mutable_latency();
      reported.set_total_ns(latency.total_ns());
      reported.set_parsing_ns(latency.parsing_ns());
      reported.set_processing_ns(reported.total_ns() - latency.parsing_ns());
      call.AddTrailingMetadata("hopgraph-calls", DescribeCalls(context));
      return OkStatus();
    });
  }

  GrpcCalls& calls_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDgraphService(GrpcCalls& calls) {
  return std::make_unique<DgraphService>(calls);
}

}  // namespace hopgraph
