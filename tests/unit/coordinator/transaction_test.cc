#include <gmock/gmock.h>

#include <functional>
#include <thread>

#include "status_matchers.h"
#include "test_store.h"

namespace hopgraph {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Serves LOAD, and so lets a test act in the middle of an update.
class Documents final : public RemoteSources {
 public:
  StatusOr<Answer> Select(RequestContext& /*context*/, std::string_view /*endpoint*/,
                          std::string_view /*query*/,
                          std::span<const std::string> /*names*/) override {
    return Unavailable("there is no endpoint");
  }
  Status Fetch(RequestContext& /*context*/, std::string_view /*iri*/, std::string_view graph,
               const std::function<Status(Quads)>& emit) override {
    return fetch(graph, emit);
  }

  std::function<Status(std::string_view, const std::function<Status(Quads)>&)> fetch;
};

void Race(int clients, const std::function<void(int)>& client) {
  std::vector<std::jthread> threads;
  threads.reserve(clients);
  for (int i = 0; i < clients; ++i) threads.emplace_back(client, i);
}

TEST(TransactionTest, RetriesExactlyWhenARivalWritesWhatWasRead) {
  const struct {
    const char* read;
    const char* rival;
    bool conflicts;
  } cases[] = {
      {":a :p ?o", ":a :p 2", true},
      {":a :p ?o", ":b :p 2", false},
      {"?s :p 7", ":b :p 7", true},
      {"?s :p 7", ":b :q 7", false},
      {":a ?p ?o", ":a :q 7", true},
      {":a ?p ?o", ":a :unseenPredicate 7", true},
      {":a ?p ?o", ":b :q 7", false},
      {":unseen ?p ?o", ":unseen :q 7", true},
      {":unseen :p ?o", ":unseen :p 2", true},
      {"?s :unseenPredicate ?o", ":a :unseenPredicate 2", true},
      {"FILTER NOT EXISTS { :b :q 5 }", ":b :q 5", true},
      {"OPTIONAL { :a :p/:q+ ?o }", ":b :q 5", true},
      {"?s :p* ?o", ":new :q 5", true},
      {"?s !:p ?o", ":b :q 5", true},
      {"GRAPH ?g {}", "GRAPH :newGraph { :a :q 1 }", true},
      {"GRAPH :otherGraph {}", "GRAPH :otherGraph { :a :q 1 }", true},
  };
  TestStore store;
  Documents documents;
  const auto coordinator = Coordinator::Make(store.cluster(), &documents);
  for (const auto& c : cases) {
    ASSERT_OK(store.Run("DROP ALL; INSERT DATA { :a :p 1 . :b :q 1 }"));
    int attempts = 0;
    documents.fetch = [&](auto, const auto&) {
      if (++attempts > 1) return OkStatus();
      return store.Run(fmt::format("INSERT DATA {{ {} }}", c.rival)).status();
    };
    const std::string update = fmt::format(
        "INSERT {{ :x :out 1 }} WHERE {{ {} }}; LOAD :pause; INSERT DATA {{ :x :out 2 }}", c.read);
    ASSERT_OK(store.Run(update, {}, coordinator.get()));
    EXPECT_EQ(attempts, c.conflicts ? 2 : 1) << c.read << " against " << c.rival;
  }
}

TEST(TransactionTest, DeletesWhatARivalInsertsUnderNewNames) {
  TestStore store;
  Documents documents;
  const auto coordinator = Coordinator::Make(store.cluster(), &documents);
  int attempts = 0;
  documents.fetch = [&](auto, const auto&) {
    if (++attempts > 1) return OkStatus();
    return store.Run("DELETE DATA { :b :p 1 }; INSERT DATA { :a :p 1 }").status();
  };
  ASSERT_OK(store.Run("DELETE DATA { :a :p 1 }; LOAD :pause; INSERT DATA { :b :p 1 }", {},
                      coordinator.get()));
  EXPECT_THAT(Unwrap(store.Export()), ElementsAre(":b :p 1"));
}

TEST(TransactionTest, RacingClaimsLeaveOneRow) {
  TestStore store;
  Race(16, [&](int client) {
    EXPECT_OK(store.Run(fmt::format(
        "INSERT {{ :lock :owner {} }} WHERE {{ FILTER NOT EXISTS {{ :lock :owner ?o }} }}",
        client)));
  });
  EXPECT_EQ(Unwrap(store.Export()).size(), 1);
}

TEST(TransactionTest, RacingIncrementsThroughTwoCoordinatorsLoseNone) {
  TestStore store;
  const auto second = Coordinator::Make(store.cluster(), nullptr);
  ASSERT_OK(store.Run("INSERT DATA { :c :n 0 }"));
  Race(16, [&](int client) {
    for (int i = 0; i < 10; ++i) {
      EXPECT_OK(
          store.Run("DELETE { :c :n ?n } INSERT { :c :n ?m } WHERE { :c :n ?n BIND(?n + 1 AS ?m) }",
                    {}, client % 2 == 0 ? second.get() : nullptr));
    }
  });
  EXPECT_THAT(Unwrap(store.Export()), ElementsAre(":c :n 160"));
}

TEST(TransactionTest, AnUpdateThatReadsEverythingFinishesAmongSteadyWriters) {
  TestStore store;
  std::atomic<bool> done = false;
  Race(4, [&](int client) {
    if (client == 0) {
      for (int i = 0; i < 5; ++i) EXPECT_OK(store.Run("COPY DEFAULT TO :copy"));
      done = true;
    }
    while (!done) ASSERT_OK(store.Run("INSERT DATA { :a :p 1 }"));
  });
}

TEST(TransactionTest, LoadsAWholeDocumentOrNone) {
  TestStore store;
  Documents documents;
  const auto coordinator = Coordinator::Make(store.cluster(), &documents);
  Status ending = Unavailable("the connection broke");
  documents.fetch = [&](std::string_view graph, const auto& emit) {
    const OwnedTerm node = OwnedTerm::Name("http://e/a");
    Quads quads;
    quads.Append(node.get(), node.get(), Term::Integer(1), OwnedTerm::Name(graph).get());
    HG_RETURN_IF_ERROR(emit(quads));
    return ending;
  };
  EXPECT_FALSE(store.Run("LOAD :d INTO GRAPH :g", {}, coordinator.get()).ok());
  EXPECT_OK(store.Run("LOAD SILENT :d INTO GRAPH :g", {}, coordinator.get()));
  EXPECT_THAT(Unwrap(store.Export()), IsEmpty());
  ending = OkStatus();
  EXPECT_OK(store.Run("LOAD :d INTO GRAPH :g", {}, coordinator.get()));
  EXPECT_THAT(Unwrap(store.Export()), ElementsAre(":a :a 1 :g"));
}

TEST(TransactionTest, ExplainingAnUpdateWritesNothing) {
  TestStore store;
  EXPECT_OK(store.Run("INSERT DATA { :a :p 1 }; INSERT { :a :p 2 } WHERE {}",
                      {.explain = Explain::kPlan}));
  EXPECT_THAT(Unwrap(store.Export()), IsEmpty());
}

TEST(TransactionTest, AnUpdateTooLargeForTheBudgetFailsWhole) {
  TestStore store;
  std::string values;
  for (int i = 0; i < 1000; ++i) values += fmt::format(":n{} ", i);
  Reservation others(store.budget());
  ASSERT_OK(others.Resize(store.budget().limit() - store.budget().reserved() - (8 << 20)));
  const std::string update = fmt::format(
      "INSERT DATA {{ :a :p 1 }}; INSERT {{ ?s :p ?o }} WHERE {{ VALUES ?s {{ {0} }} VALUES ?o "
      "{{ {0} }} }}",
      values);
  EXPECT_EQ(store.Run(update).status().code(), absl::StatusCode::kResourceExhausted);
  EXPECT_THAT(Unwrap(store.Export()), IsEmpty());
}

}  // namespace
}  // namespace hopgraph
