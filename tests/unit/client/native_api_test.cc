// The native API as a program in another language meets it: through the generated stub.
#include <gmock/gmock.h>
#include <grpcpp/create_channel.h>

#include <filesystem>
#include <thread>

#include "client/database.h"
#include "cluster/roles.h"
#include "formats/discarding_sink.h"
#include "proto/hopgraph.grpc.pb.h"
#include "server/grpc_api.h"
#include "status_matchers.h"

namespace hopgraph {
namespace {

using std::chrono_literals::operator""ms;

// Has 10^12 solutions to try, and none passes.
std::string EndlessQuery() {
  std::string patterns;
  std::string sum = "1";
  for (char name = 'a'; name < 'm'; ++name) {
    patterns += fmt::format("VALUES ?{} {{ 0 1 2 3 4 5 6 7 8 9 }} ", name);
    sum += fmt::format(" + ?{}", name);
  }
  return fmt::format("SELECT * {{ {} FILTER({} < 0) }}", patterns, sum);
}

class NativeApiTest : public testing::Test {
 protected:
  void SetUp() override {
    cluster_ = Unwrap(OpenLocalCluster(folder_, budget_));
    coordinator_ = Coordinator::Make(*cluster_, nullptr);
    gate_.emplace(Backend{*coordinator_, *cluster_, budget_, Seconds(60)});
    api_ = Unwrap(GrpcApi::Start({"127.0.0.1", 0}, *gate_));
    address_ = {"127.0.0.1", api_->port()};
    grpc::ChannelArguments direct;
    direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    stub_ = v1::Hopgraph::NewStub(
        grpc::CreateCustomChannel(address_.ToString(), grpc::InsecureChannelCredentials(), direct));
  }
  void TearDown() override {
    api_.reset();
    coordinator_.reset();
    cluster_.reset();
    std::filesystem::remove_all(folder_);
  }

  std::string Csv(const std::string& query) {
    v1::SparqlRequest request;
    request.set_text(query);
    request.set_format("csv");
    grpc::ClientContext call;
    const auto reader = stub_->Sparql(&call, request);
    std::string text;
    v1::Result part;
    while (reader->Read(&part)) text += part.text();
    EXPECT_EQ(reader->Finish().error_message(), "");
    EXPECT_TRUE(part.has_summary());
    return text;
  }

  grpc::StatusCode Load(const std::string& quads, bool commit) {
    grpc::ClientContext call;
    v1::Summary summary;
    const auto writer = stub_->Load(&call, &summary);
    v1::LoadRequest step;
    step.mutable_begin();
    writer->Write(step);
    step.set_quads(quads);
    writer->Write(step);
    step.mutable_commit();
    if (commit) writer->Write(step);
    writer->WritesDone();
    return writer->Finish().error_code();
  }

  const std::string folder_ = fmt::format("{}native_api_{}", testing::TempDir(), getpid());
  MemoryBudget budget_{size_t{256} << 20};
  std::unique_ptr<Cluster> cluster_;
  std::unique_ptr<Coordinator> coordinator_;
  std::optional<Gate> gate_;
  std::unique_ptr<GrpcApi> api_;
  Address address_;
  std::unique_ptr<v1::Hopgraph::Stub> stub_;
};

std::string Packed(Term subject, Term object) {
  Quads quads;
  quads.Append(subject, OwnedTerm::Name("urn:p").get(), object);
  std::string bytes;
  EncodeQuads(quads, bytes);
  return bytes;
}

TEST_F(NativeApiTest, LoadTakesEffectOnlyOnCommit) {
  const std::string quads = Packed(OwnedTerm::Name("urn:s").get(), Term::Integer(7));
  EXPECT_EQ(Load(quads, false), grpc::CANCELLED);
  EXPECT_EQ(Csv("SELECT ?o { ?s ?p ?o }"), "o\r\n");
  EXPECT_EQ(Load(quads, true), grpc::OK);
  EXPECT_EQ(Csv("SELECT ?o { ?s ?p ?o }"), "o\r\n7\r\n");
}

TEST_F(NativeApiTest, LoadRefusesWhatIsNotStatements) {
  const OwnedTerm name = OwnedTerm::Name("urn:s");
  const std::string cases[] = {
      "garbage",
      Packed(name.get(), name.get()) + "more",
      Packed(Term::Integer(1), name.get()),
      Packed(name.get(), Term::Node(kGraphRegistry)),
      Packed(name.get(), Term{}),
      Packed(name.get(), OwnedTerm::Name("not an IRI").get()),
  };
  for (const std::string& quads : cases) {
    EXPECT_EQ(Load(quads, true), grpc::INVALID_ARGUMENT) << "case " << &quads - cases;
  }
  EXPECT_EQ(Csv("SELECT ?o { ?s ?p ?o }"), "o\r\n");
}

TEST_F(NativeApiTest, DeadlineAndCancellationEndTheCall) {
  const auto remote = RemoteDatabase({.addresses = {address_}}).coordinator;
  const std::string text = EndlessQuery();
  const SparqlRequest request{.text = text, .allow = SparqlRequest::Allow::kQuery};
  DiscardingSink sink;
  RequestContext late(budget_, DeadlineAfter(100ms));
  EXPECT_TRUE(absl::IsDeadlineExceeded(remote->Sparql(late, request, sink).status()));

  RequestContext cancelled(budget_);
  const std::jthread canceller([&cancelled] {
    std::this_thread::sleep_for(100ms);
    cancelled.Cancel();
  });
  EXPECT_TRUE(absl::IsCancelled(remote->Sparql(cancelled, request, sink).status()));
}

TEST_F(NativeApiTest, OnlyABrokenWriteHasAnUnknownOutcome) {
  const auto remote = RemoteDatabase({.addresses = {address_}}).coordinator;
  DiscardingSink sink;
  RequestContext context(budget_);
  EXPECT_TRUE(absl::IsInvalidArgument(remote->Sparql(context, {"INSERT {"}, sink).status()));

  const std::string text =
      fmt::format("INSERT {{ <urn:s> <urn:p> ?a }} WHERE {{ {} }}", EndlessQuery());
  const std::jthread canceller([&context] {
    std::this_thread::sleep_for(100ms);
    context.Cancel();
  });
  EXPECT_TRUE(absl::IsUnknown(remote->Sparql(context, {text}, sink).status()));
}

}  // namespace
}  // namespace hopgraph
