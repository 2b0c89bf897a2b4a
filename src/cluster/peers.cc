#include "cluster/peers.h"

#include <algorithm>
#include <atomic>

#include "cluster/rpc.h"
#include "cluster/wire.h"

namespace hopgraph {
namespace {

using namespace std::chrono_literals;
using Stub = internode::Storage::Stub;

// Long enough to reconnect to a node that has just come back.
constexpr auto kConnectPatience = 2s;
constexpr auto kReportTimeout = 2s;

// The node that a call goes to.
struct Callee {
  ServerId id;
  ServerRecord record;

  Status Blame(const Status& status) const {
    if (!absl::IsUnavailable(status)) return status;
    return Unavailable("storage node {} at {} is unavailable: {}", id, record.address,
                       Message(status));
  }
  void Address(const RequestContext& context, internode::Header& header) const {
    header.set_space(context.space());
    header.set_server_token(record.token);
  }
};

class RemoteHop final : public HopCall {
 public:
  // `first` lacks only its payload.
  RemoteHop(RequestContext& context, Callee callee, Stub& stub, internode::HopMessage first)
      : callee_(std::move(callee)), call_(context), outgoing_(std::move(first)) {
    call_.context()->set_initial_metadata_corked(true);
    stream_ = stub.Hop(call_.context());
  }
  RemoteHop(const RemoteHop&) = delete;
  RemoteHop& operator=(const RemoteHop&) = delete;
  ~RemoteHop() override {
    if (finished_) return;
    Cancel();
    stream_->Finish();
  }

  bool Read(std::string& message) override {
    if (!stream_->Read(&incoming_)) return false;
    message.swap(*incoming_.mutable_payload());
    return true;
  }

  bool Write(std::string message, bool last) override {
    outgoing_.set_payload(std::move(message));
    grpc::WriteOptions options;
    if (last) options.set_last_message();
    const bool written = stream_->Write(outgoing_, options);
    outgoing_.Clear();
    return written;
  }

  void Cancel() override {
    cancelled_ = true;
    call_.context()->TryCancel();
  }

  Status Finish() override {
    finished_ = true;
    const Status status = call_.Finish(stream_->Finish());
    if (cancelled_ && !call_.answered()) return Cancelled("the hop was cancelled");
    return callee_.Blame(status);
  }

 private:
  const Callee callee_;
  OutgoingCall call_;
  std::unique_ptr<grpc::ClientReaderWriter<internode::HopMessage, internode::HopMessage>> stream_;
  internode::HopMessage outgoing_;
  internode::HopMessage incoming_;
  std::atomic<bool> cancelled_ = false;
  bool finished_ = false;
};

class GrpcPeers final : public Peers, private Names {
 public:
  explicit GrpcPeers(const Catalog& catalog) : catalog_(catalog) {}

  Names& names() override { return *this; }

  StatusOr<std::unique_ptr<HopCall>> StartHop(RequestContext& context, ServerId server,
                                              const SnapshotPoint& at,
                                              const WriteSet* pending) override {
    Callee callee = Find(server);
    const Connection& connection = connections_.To(callee.record.address);
    HG_RETURN_IF_ERROR(callee.Blame(connection.Await(context, kConnectPatience)));
    internode::HopMessage first;
    callee.Address(context, *first.mutable_header());
    first.mutable_header()->set_timestamp(at.timestamp);
    first.mutable_header()->set_id_limit(at.id_limit);
    if (pending != nullptr) first.set_pending_writes(Pack(*pending));
    return std::make_unique<RemoteHop>(context, std::move(callee), *connection.stub,
                                       std::move(first));
  }

  StatusOr<std::vector<std::shared_ptr<const TabletStatistics>>> Statistics(
      RequestContext& context, ServerId server, Timestamp at,
      std::span<const NodeId> predicates) override {
    const Callee callee = Find(server);
    internode::StatisticsRequest request;
    callee.Address(context, *request.mutable_header());
    request.mutable_header()->set_timestamp(at);
    request.mutable_predicates()->Add(predicates.begin(), predicates.end());
    internode::StatisticsReply reply;
    HG_RETURN_IF_ERROR(Ask(context, callee, &Stub::Statistics, request, reply));
    if (reply.tablets_size() != request.predicates_size()) {
      return Internal("storage node {} described the wrong number of tablets", server);
    }
    std::vector<std::shared_ptr<const TabletStatistics>> tablets;
    for (const std::string& bytes : reply.tablets()) {
      HG_ASSIGN_OR_RETURN(tablets.emplace_back(), UnpackStatistics(bytes));
    }
    return tablets;
  }

  ServerStatus Report(RequestContext& context, ServerId server) override {
    const Callee callee = Find(server);
    internode::Header request;
    callee.Address(context, request);
    internode::ReportReply reply;
    const Status health = Ask(context, callee, &Stub::Report, request, reply,
                              OutgoingCall::Clock::now() + kReportTimeout);
    std::vector<IndexBuild> builds;
    for (const internode::IndexBuild& build : reply.index_builds()) {
      builds.push_back({context.space(), build.predicate(),
                        static_cast<Tokenizer>(build.tokenizer()), build.fraction(),
                        build.complete()});
    }
    return {.id = server,
            .address = callee.record.address,
            .sequencer = reply.sequencer(),
            .tablets = catalog_.Tablets(context.space(), server),
            .health = health,
            .applied = reply.applied(),
            .hop_calls = reply.hop_calls(),
            .hop_bytes_in = reply.hop_bytes_in(),
            .hop_bytes_out = reply.hop_bytes_out(),
            .index_builds = std::move(builds)};
  }

 private:
  StatusOr<Column> ToIds(RequestContext& context, const Column& terms, NodeId id_limit) override {
    if ((terms.kinds() & KindBit(Kind::kName)) == 0) return terms;
    return Translate(context, internode::TranslateRequest::TO_IDS, terms, id_limit);
  }

  StatusOr<Column> ToNames(RequestContext& context, const Column& terms) override {
    NodeId id_limit = 0;
    for (size_t row = 0; row < terms.size(); ++row) {
      if (terms.kind(row) == Kind::kNode) id_limit = std::max(id_limit, terms[row].payload + 1);
    }
    if (id_limit == 0) return terms;
    return Translate(context, internode::TranslateRequest::TO_NAMES, terms, id_limit);
  }

  StatusOr<Column> Translate(RequestContext& context,
                             internode::TranslateRequest::Direction direction, const Column& terms,
                             NodeId id_limit) {
    const Callee callee = Find(kFirstServer);
    internode::TranslateRequest request;
    callee.Address(context, *request.mutable_header());
    request.mutable_header()->set_id_limit(id_limit);
    request.set_direction(direction);
    request.set_terms(Pack(terms));
    internode::TranslateReply reply;
    HG_RETURN_IF_ERROR(Ask(context, callee, &Stub::Translate, request, reply));
    return UnpackColumn(reply.terms());
  }

  Callee Find(ServerId server) const { return {server, catalog_.Server(server)}; }

  // Makes a call that changes nothing. If it breaks it gets one more try, since the connection may
  // have been to a process that has been restarted.
  template <class Request, class Reply>
  Status Ask(RequestContext& context, const Callee& callee,
             grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
             const Request& request, Reply& reply,
             OutgoingCall::Clock::time_point limit = OutgoingCall::Clock::time_point::max()) {
    const Connection& connection = connections_.To(callee.record.address);
    for (bool last = false;; last = true) {
      HG_RETURN_IF_ERROR(callee.Blame(connection.Await(context, kConnectPatience)));
      context.CountCalls();
      OutgoingCall call(context, limit);
      const Status status =
          call.Finish((*connection.stub.*method)(call.context(), request, &reply));
      if (last || call.answered() || !absl::IsUnavailable(status)) return callee.Blame(status);
    }
  }

  const Catalog& catalog_;
  Connections connections_;
};

}  // namespace

std::unique_ptr<Peers> Peers::Make(const Catalog& catalog) {
  return std::make_unique<GrpcPeers>(catalog);
}

}  // namespace hopgraph
