// Writes the graph of the TAO benchmark, or runs the mix on it. bench/objects.py drives this.
#include <absl/synchronization/mutex.h>
#include <fmt/core.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <chrono>
#include <deque>
#include <optional>
#include <string>

#include "protocols.h"

namespace hopgraph::tao {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using google::protobuf::Message;

constexpr char kUsage[] = R"(usage: tao_load OBJECTS
       tao_load OBJECTS ADDRESS objects|stream|dql CLIENTS BATCH STALENESS_MS WARM_UP SECONDS
The first prints the graph in Dgraph's RDF. The second prints its figures as JSON.
)";

void PrintGraph(Graph graph) {
  for (uint64_t id = 1; id <= graph.objects; ++id) {
    fmt::print("<{0:#x}> <dgraph.type> \"Person\" .\n<{0:#x}> <name> \"Person number {0}\" .\n",
               id);
    fmt::print("<{:#x}> <version> \"0\" .\n", id);
    for (size_t type = 0; type < kTypes.size(); ++type) {
      for (uint64_t edge = 0, size = Graph::SizeOf(id, type); edge < size; ++edge) {
        fmt::print("<{:#x}> <{}> <{:#x}> (time={}, note=\"edge number {}\") .\n", id, kTypes[type],
                   graph.TargetOf(id, type, edge), Graph::TimeOf(id, type, edge), edge);
      }
    }
  }
}

struct Options {
  std::string address;
  std::string protocol;
  size_t clients;
  size_t batch;
  uint32_t staleness_ms;
  Seconds warm_up;
  Seconds duration;
};

// Each client waits for one call at a time. One thread runs them all.
class Driver {
 public:
  Driver(Graph graph, Options options)
      : options_(std::move(options)),
        mix_(graph, std::random_device()()),
        stub_(grpc::CreateChannel(options_.address, grpc::InsecureChannelCredentials())) {}

  // Returns false if a call fails, other than by a conflict.
  bool Run() {
    for (size_t i = 0; i < options_.clients; ++i) Open(clients_.emplace_back());
    const auto begin = Clock::now() + options_.warm_up;
    const auto end = begin + options_.duration;
    for (size_t running = clients_.size(); running > 0;) {
      void* tag = nullptr;
      bool ok = false;
      queue_.Next(&tag, &ok);
      Client& client = *static_cast<Client*>(tag);
      if (!ok || (!client.status.ok() && client.status.error_code() != grpc::ABORTED)) {
        fmt::print(stderr, "a call failed: {}\n", client.status.error_message());
        return false;
      }
      if (--client.events > 0) continue;
      const auto now = Clock::now();
      Finish(client, now, now >= begin && now < end);
      if (now < end) {
        Start(client);
      } else {
        --running;
      }
    }
    return !latencies_.empty();
  }

  void Report() {
    std::ranges::sort(latencies_);
    const auto milliseconds = [&](size_t percent) {
      return 1e3 * latencies_[latencies_.size() * percent / 100].count();
    };
    const auto reads = static_cast<double>(latencies_.size() * options_.batch);
    const double seconds = options_.duration.count();
    fmt::print(
        R"({{"reads": {:.0f}, "writes": {:.0f}, "p50": {:.3f}, "p99": {:.3f}, "edges": {:.2f}}})",
        reads / seconds, writes_ / seconds, milliseconds(50), milliseconds(99),
        associations_ / reads);
  }

 private:
  struct Client {
    std::unique_ptr<Protocol> protocol;
    std::optional<grpc::ClientContext> context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<Message>> call;
    grpc::ClientContext stream_context;
    std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> stream;
    grpc::Status status;
    enum : uint8_t { kOpening, kReading, kWriting } state = kOpening;
    int events = 1;  // That are still to come.
    Clock::time_point started;
  };

  void Open(Client& client) {
    client.protocol =
        options_.protocol == "dql" ? DgraphProtocol() : ObjectsProtocol(options_.staleness_ms);
    if (options_.protocol != "stream") return Start(client);
    client.stream = stub_.PrepareCall(&client.stream_context,
                                      "/hopgraph.objects.v1.Objects/ReadStream", &queue_);
    client.stream->StartCall(&client);
  }

  // The writes that fall among the reads of a batch follow it, each in a call of its own.
  void Start(Client& client) {
    client.state = writes_due_ > 0 ? Client::kWriting : Client::kReading;
    client.status = grpc::Status::OK;
    client.events = 1;
    Call call{};
    if (client.state == Client::kWriting) {
      --writes_due_;
      call = client.protocol->Write(mix_.Write());
    } else {
      for (reads_.clear(); reads_.size() < options_.batch; reads_.push_back(mix_.Read())) {
        while (mix_.NextIsWrite()) ++writes_due_;
      }
      call = client.protocol->Read(reads_);
    }
    client.started = Clock::now();
    if (client.stream && client.state == Client::kReading) {
      client.events = 2;
      client.stream->Read(call.reply, &client);
      client.stream->Write(*call.request, &client);
      return;
    }
    client.call = nullptr;  // It lives in its context.
    client.call =
        stub_.PrepareUnaryCall(&client.context.emplace(), call.method, *call.request, &queue_);
    client.call->StartCall();
    client.call->Finish(call.reply, &client.status, &client);
  }

  void Finish(Client& client, Clock::time_point now, bool timed) {
    if (client.state == Client::kWriting && client.status.ok()) {
      client.protocol->FinishWrite(mix_);
      writes_ += timed ? 1 : 0;
    } else if (client.state == Client::kReading && timed) {
      latencies_.emplace_back(now - client.started);
      associations_ += static_cast<double>(client.protocol->FinishRead());
    }
  }

  const Options options_;
  Mix mix_;
  grpc::TemplatedGenericStub<Message, Message> stub_;
  grpc::CompletionQueue queue_;
  std::deque<Client> clients_;
  std::vector<Operation> reads_;
  size_t writes_due_ = 0;

  std::vector<Seconds> latencies_;  // Of each call of reads.
  double writes_ = 0;
  double associations_ = 0;
};

}  // namespace
}  // namespace hopgraph::tao

int main(int count, char** words) {
  using namespace hopgraph::tao;
  if (count != 2 && count != 9) {
    fmt::print(stderr, "{}", kUsage);
    return 2;
  }
  const Graph graph{std::stoull(words[1])};
  if (count == 2) {
    PrintGraph(graph);
    return 0;
  }
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);  // It slows gRPC down.
  Driver driver(graph, {words[2], words[3], std::stoul(words[4]), std::stoul(words[5]),
                        static_cast<uint32_t>(std::stoul(words[6])), Seconds(std::stod(words[7])),
                        Seconds(std::stod(words[8]))});
  const bool succeeded = driver.Run();
  if (succeeded) driver.Report();
  // Streams, and after a failure calls, are still open.
  std::fflush(stdout);
  std::_Exit(succeeded ? 0 : 1);
}
