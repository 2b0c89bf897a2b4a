// The public C++ client, embedded and remote, and with it parameters and transactions.
#include <gmock/gmock.h>
#include <pthread.h>

#include <fstream>
#include <thread>

#include "access/authenticator.h"
#include "client/database.h"
#include "cluster/roles.h"
#include "hopgraph/client.h"
#include "server/grpc_api.h"
#include "status_matchers.h"
#include "temporary_folder.h"

namespace hopgraph::client {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Has 10^12 solutions to try, and none passes.
constexpr std::string_view kNeverEnds = R"(SELECT * {
  VALUES ?a { $many } VALUES ?b { $many } VALUES ?c { $many } VALUES ?d { $many }
  FILTER(?a + ?b + ?c + ?d < 0) })";

Parameters Many() { return {{"many", std::vector<int>(1000, 1)}}; }

// A gRPC port on a database.
class Port {
 public:
  Port(const Database& database, MemoryBudget& budget, uint16_t number = 0,
       Authenticator* authenticator = nullptr, const Tls* tls = nullptr)
      : gate_({*database.coordinator, *database.cluster, budget, Seconds(60)}, authenticator),
        api_(Unwrap(GrpcApi::Start({"127.0.0.1", number}, gate_, tls))) {}

  uint16_t number() const { return api_->port(); }
  std::string address() const { return fmt::format("127.0.0.1:{}", number()); }
  void Drain() { gate_.requests().Drain({}); }

 private:
  Gate gate_;
  std::unique_ptr<GrpcApi> api_;
};

struct Served {
  TemporaryFolder folder;
  MemoryBudget budget{size_t{256} << 20};
  Database database = LocalDatabase(Unwrap(OpenLocalCluster(folder.path(), budget)));
  std::optional<Port> first{std::in_place, database, budget};
};

// The first column.
std::vector<std::string> Texts(const Result& result) {
  std::vector<std::string> texts;
  for (const Row& row : result) texts.push_back(row[0].text());
  return texts;
}

Error Thrown(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  return {Code::kInternal, "nothing was thrown"};
}

class LibraryTest : public testing::TestWithParam<bool> {
 protected:
  Client Start() {
    if (!GetParam()) return Client::Open(folder_.path() / "db");
    return Client::Connect({.servers = {served_.emplace().first->address()}});
  }
  std::vector<std::string> Objects() {
    return Texts(
        db_.Query("SELECT ?o { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } } ORDER BY ?o"));
  }

  TemporaryFolder folder_;
  std::optional<Served> served_;
  Client db_ = Start();
};

TEST_P(LibraryTest, ValuesComeBackAsTheyWereBound) {
  const std::vector<Value> values = {
      "\" } ; DROP ALL # \\u0022 $v\n",
      "<urn:not-an-iri>",
      std::string("a\0b", 3),
      "",
      true,
      INT64_MIN,
      UINT64_MAX,
      0.1,
      Value::Iri("urn:é"),
      Value::Uid(42),
      Value::Tagged("chat", "fr-CA"),
      Value::Typed("007", "http://www.w3.org/2001/XMLSchema#integer")};
  for (size_t i = 0; i < values.size(); ++i) {
    const Value subject = Value::Iri(fmt::format("urn:s{}", i));
    db_.Update("INSERT DATA { $s <urn:p> $v }", {{"s", subject}, {"v", values[i]}});
    EXPECT_TRUE(db_.Query("SELECT ?v { $s ?p ?v }", {{"s", subject}})[0]["v"] == values[i]) << i;
  }
  EXPECT_EQ(Objects().size(), values.size());
}

TEST_P(LibraryTest, ParametersStandWhereConstantsDo) {
  db_.Update(R"(INSERT DATA { <urn:a> <urn:next> <urn:b> . <urn:b> <urn:next> <urn:c> .
                <urn:a> <urn:n> 1 . <urn:b> <urn:n> 2 . <urn:c> <urn:n> 3 .
                GRAPH <urn:g> { <urn:a> <urn:n> 4 } })");
  const Value next = Value::Iri("urn:next");
  const struct {
    const char* text;
    Parameter p;
    std::vector<std::string> expected;
  } cases[] = {
      {"SELECT ?x { <urn:a> $p+ ?x } ORDER BY ?x", next, {"urn:b", "urn:c"}},
      {"SELECT ?x { <urn:c> ^$p/<urn:n> ?x }", next, {"2"}},
      {"SELECT ?x { GRAPH $p { ?s ?q ?x } }", Value::Iri("urn:g"), {"4"}},
      {"SELECT ?x FROM $p { ?s ?q ?x }", Value::Iri("urn:g"), {"4"}},
      {"SELECT ?p { ?s <urn:n> ?p FILTER(?p > $p) }", 2, {"3"}},
      {"SELECT ?x { ?s <urn:n> ?x } ORDER BY ?x LIMIT $p OFFSET $p", 1, {"2"}},
      {"SELECT ?x { ?s <urn:n> ?x FILTER(?x IN ($p)) } ORDER BY ?x", {1, 3}, {"1", "3"}},
      {"SELECT ?x { ?s <urn:n> ?x FILTER(?x IN ($p + 1, 9)) }", 1, {"2"}},
      {"SELECT ?x { ?s <urn:n> ?x FILTER(?x IN ($p)) }", std::vector<int>(), {}},
      {"SELECT ?x { VALUES ?x { $p 9 } ?s <urn:n> ?x } ORDER BY ?x", {2, 3}, {"2", "3"}},
      {"SELECT ?y { VALUES (?x ?y) { $p } } ORDER BY ?x", {1, "a", 2, Value()}, {"a", ""}},
      {"SELECT ?x { { SELECT ($p AS ?x) {} } } # $other", "$p", {"$p"}},
      {"CONSTRUCT { $p <urn:q> 1 } {}", next, {"urn:next"}},
  };
  for (const auto& c : cases)
    EXPECT_EQ(Texts(db_.Query(c.text, {{"p", c.p}})), c.expected) << c.text;
}

TEST_P(LibraryTest, RefusesParametersThatDoNotFit) {
  db_.Update("INSERT DATA { <urn:s> <urn:p> 1 }");
  const struct {
    const char* text;
    Parameter p;
    const char* message;
  } cases[] = {
      {"DELETE WHERE { $typo ?q $p }", 1, "line 1, column 16: no value is given for $typo"},
      {"DELETE WHERE { ?s ?q ?p }", 1, "$p, which the request does not use"},
      {"INSERT DATA { <urn:s> $p 1 }", "urn:p", "$p must be an IRI here"},
      {"INSERT DATA { $p <urn:p> 1 }", "urn:s", "the subject of this statement is a literal"},
      {"INSERT DATA { <urn:s> <urn:p> $p }", {1, 2}, "$p must be one IRI or literal"},
      {"INSERT DATA { <urn:s> <urn:p> $p }", Value(), "$p must be one IRI or literal"},
      {"INSERT DATA { <urn:s> <urn:p> $p }", Value::Iri("urn:a> <urn:b"), "the parameter $p"},
      {"INSERT DATA { <urn:s> <urn:p> $p }", Value::Iri("_:b"), "the parameter $p"},
      {"INSERT DATA { <urn:s> <urn:p> $p }", Value::Tagged("a", "e n"), "not a language tag"},
      {"INSERT DATA { <urn:s> <urn:p> $p }", Value::Typed("a", "int"), "the datatype"},
      {"INSERT DATA { <urn:s> <urn:p> $p }", "\xff", "not valid UTF-8"},
      {"INSERT {} WHERE { VALUES (?a ?b) { $p } }", {1, 2, 3}, "do not make rows of 2"},
      {"INSERT {} WHERE { SELECT * {} LIMIT $p }", -1, "an integer of at least 0"},
      {"INSERT {} WHERE { SERVICE <urn:e> { ?s ?q $p } }", 1, "cannot stand inside SERVICE"},
  };
  for (const auto& c : cases) {
    const Error error = Thrown([&] { db_.Update(c.text, {{"p", c.p}}); });
    EXPECT_EQ(error.code(), Code::kInvalidArgument) << c.text;
    EXPECT_THAT(error.what(), HasSubstr(c.message));
  }
  EXPECT_THAT(Objects(), ElementsAre("1"));
}

TEST_P(LibraryTest, SpeaksDql) {
  db_.Alter("name: string @index(exact) .");
  EXPECT_THAT(db_.Update(R"({ set { <0x1> <name> "A\"nn" . <0x2> <name> "Bo" . } })").json(),
              HasSubstr("Success"));
  EXPECT_EQ(
      db_.Query("query q($n: string) { q(func: eq(name, $n)) { uid } }", {{"n", "A\"nn"}}).json(),
      R"({"q":[{"uid":"0x1"}]})");
  const char* const by_uids = "query q($ids: string) { q(func: uid($ids)) { count(uid) } }";
  EXPECT_EQ(db_.Query(by_uids, {{"ids", {Value::Uid(1), Value::Uid(2)}}}).json(),
            R"({"q":[{"count":2}]})");
  EXPECT_THAT(Thrown([&] {
                db_.Query(by_uids, {{"ids", {"1, 2", "3"}}});
              }).what(),
              HasSubstr("only numbers and uids"));
  db_.Alter(R"({"drop_attr": "name"})");
  EXPECT_THAT(Objects(), IsEmpty());
}

TEST_P(LibraryTest, AQueryNeverWrites) {
  for (const char* text : {"INSERT DATA { <urn:s> <urn:p> 1 }", R"({ set { _:a <p> "1" . } })"}) {
    EXPECT_THAT(Thrown([&] { db_.Query(text); }).what(), HasSubstr("expected a query"));
    EXPECT_THAT(Thrown([&] { db_.Begin({.read_only = true}).Update(text); }).what(),
                HasSubstr("read-only"));
  }
  EXPECT_THAT(Objects(), IsEmpty());
}

TEST_P(LibraryTest, ResultsRefuseWhatTheyDoNotHold) {
  const Result result = db_.Query("SELECT (2.5 AS ?d) (7 AS ?i) ('7' AS ?s) (true AS ?b) ?u {}");
  const Row row = result[0];
  EXPECT_EQ(row["d"].AsDouble(), 2.5);
  EXPECT_EQ(row["i"].AsInteger(), 7);
  EXPECT_TRUE(row["b"].AsBool());
  EXPECT_FALSE(row["u"].bound());
  const std::function<void()> misuses[] = {[&] { row["d"].AsInteger(); },
                                           [&] { row["s"].AsDouble(); },
                                           [&] { row["u"].AsBool(); },
                                           [&] { row["x"]; },
                                           [&] { row[5]; },
                                           [&] { result[1]; },
                                           [&] { result.boolean(); },
                                           [&] { result.json(); },
                                           [&] { db_.Query("ASK {}").size(); }};
  for (const auto& misuse : misuses) EXPECT_EQ(Thrown(misuse).code(), Code::kInvalidArgument);
}

TEST_P(LibraryTest, LoadsAndStreams) {
  constexpr int64_t kCount = 20'000;
  const std::filesystem::path file = folder_.path() / "numbers.ttl";
  {
    std::ofstream out(file);
    for (int64_t i = 0; i < kCount; ++i) out << "<s" << i << "> <urn:n> " << i << " .\n";
  }
  EXPECT_EQ(db_.Load(file), kCount);
  int64_t sum = 0;
  db_.Stream("SELECT ?n { ?s <urn:n> ?n }", {}, [&](const Row& row) { sum += row[0].AsInteger(); });
  EXPECT_EQ(sum, kCount * (kCount - 1) / 2);

  int calls = 0;
  const auto stop = [&](const Row&) {
    ++calls;
    throw std::length_error("enough");
  };
  EXPECT_THROW(db_.Stream("SELECT * { ?s ?p ?o }", {}, stop), std::length_error);
  EXPECT_EQ(calls, 1);
}

TEST_P(LibraryTest, DeadlinesAndStopTokensEndAQuery) {
  EXPECT_EQ(Thrown([&] { db_.Query(kNeverEnds, Many(), {.timeout = milliseconds(50)}); }).code(),
            Code::kDeadlineExceeded);
  EXPECT_EQ(Thrown([&] { db_.Query("ASK {}", {}, {.timeout = milliseconds(-1)}); }).code(),
            Code::kDeadlineExceeded);
  std::stop_source source;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(milliseconds(50));
    source.request_stop();
  });
  EXPECT_EQ(Thrown([&] { db_.Query(kNeverEnds, Many(), {.stop = source.get_token()}); }).code(),
            Code::kCancelled);
}

TEST_P(LibraryTest, ATransactionSeesItsSnapshotAndItsOwnWritesInBothLanguages) {
  db_.Update("INSERT DATA { <urn:s> <urn:p> 'old' }");
  Transaction transaction = db_.Begin();
  db_.Update("INSERT DATA { <urn:s> <urn:other> 'later' }");
  transaction.Update(
      "DELETE DATA { <urn:s> <urn:p> 'old' } ; INSERT DATA { <urn:t> <urn:p> 'new' }");
  transaction.Update(R"({ set { <0x1> <name> "dql" . } })");
  transaction.Update("INSERT { GRAPH <urn:g> { ?s ?p 'copy' } } WHERE { ?s ?p 'dql' }");
  EXPECT_EQ(Thrown([&] { transaction.Update("INSERT {"); }).code(), Code::kInvalidArgument);
  EXPECT_THAT(Texts(transaction.Query("SELECT ?o { ?s ?p ?o } ORDER BY ?o")),
              ElementsAre("dql", "new"));
  EXPECT_TRUE(transaction.Query("ASK { GRAPH <urn:g> { ?s ?p 'copy' } }").boolean());
  EXPECT_EQ(transaction.Query("{ q(func: has(<urn:p>)) { <urn:p> } }").json(),
            R"({"q":[{"urn:p":["new"]}]})");
  EXPECT_THAT(Objects(), ElementsAre("later", "old"));

  const uint64_t position = transaction.Commit();
  EXPECT_EQ(transaction.Commit(), position);
  EXPECT_THAT(Objects(), ElementsAre("copy", "dql", "later", "new"));
  EXPECT_EQ(Thrown([&] { transaction.Update("CLEAR ALL"); }).code(), Code::kFailedPrecondition);
  EXPECT_EQ(Thrown([&] { transaction.Abort(); }).code(), Code::kFailedPrecondition);
}

TEST_P(LibraryTest, TransactionsConflictOnlyOverTheSameData) {
  db_.Alter("email: string @index(exact) @unique .");
  const struct {
    const char* first;
    const char* second;
    bool conflict;
  } cases[] = {
      {"DELETE DATA { <urn:s> <urn:p> 1 }", "DELETE WHERE { ?s ?p 1 }", true},
      {"INSERT DATA { <urn:s> <urn:p> 2 }", "INSERT DATA { <urn:s> <urn:p> 3 }", false},
      {"DELETE WHERE { GRAPH <urn:g> { ?s ?p 1 } }", "DELETE WHERE { GRAPH ?g { ?s ?p 1 } }", true},
      {"DELETE WHERE { GRAPH <urn:g> { ?s ?p 1 } }", "DELETE WHERE { ?s ?p 1 }", false},
      {"INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:p> 2 } }",
       "INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:p> 3 } }", false},
      {"INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:p> 2 } }", "DROP GRAPH <urn:g>", true},
      {"DROP NAMED", "INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:p> 2 } }", true},
      {"INSERT DATA { <urn:a> <urn:hopgraph:predicate:email> 'x' }",
       "INSERT DATA { <urn:b> <urn:hopgraph:predicate:email> 'x' }", true},
  };
  for (const auto& c : cases) {
    db_.Update("DROP ALL; INSERT DATA { <urn:s> <urn:p> 1 GRAPH <urn:g> { <urn:s> <urn:p> 1 } }");
    Transaction first = db_.Begin();
    Transaction second = db_.Begin();
    first.Update(c.first);
    second.Update(c.second);
    first.Commit();
    EXPECT_EQ(Thrown([&] { second.Commit(); }).code(),
              c.conflict ? Code::kAborted : Code::kInternal)
        << c.second;
  }
}

TEST_P(LibraryTest, TransactLosesNoIncrement) {
  db_.Update("INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:n> 0 } }");
  const auto increment = [](Transaction& transaction) {
    const int64_t n = transaction.Query("SELECT ?n { GRAPH ?g { ?s ?p ?n } }")[0][0].AsInteger();
    transaction.Update(R"(DELETE DATA { GRAPH <urn:g> { <urn:s> <urn:n> $old } } ;
                          INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:n> $new } })",
                       {{"old", n}, {"new", n + 1}});
  };
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 10; ++i) db_.Transact(increment, {.attempts = 1000});
    });
  }
  threads.clear();
  EXPECT_THAT(Objects(), ElementsAre("40"));
}

TEST_P(LibraryTest, TransactRetriesOnlyItsOwnAborts) {
  int runs = 0;
  const auto always_beaten = [&](Transaction& transaction) {
    ++runs;
    transaction.Update("INSERT DATA { <urn:s> <urn:p> 1 }");
    db_.Update("DELETE DATA { <urn:s> <urn:p> 1 }");
  };
  EXPECT_EQ(Thrown([&] { db_.Transact(always_beaten, {.attempts = 3}); }).code(), Code::kAborted);
  EXPECT_EQ(std::exchange(runs, 0), 3);

  const auto failing = [&](Transaction& transaction) {
    ++runs;
    transaction.Update("INSERT DATA { <urn:s> <urn:p> 2 }");
    throw Error(Code::kAborted, "another's");
  };
  EXPECT_STREQ(Thrown([&] { db_.Transact(failing); }).what(), "another's");
  EXPECT_EQ(runs, 1);
  EXPECT_THAT(Objects(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(EmbeddedAndRemote, LibraryTest, testing::Bool());

TEST(EmbeddedLibraryTest, AQueryThatIsTooDeepForItsThreadFails) {
  const TemporaryFolder folder;
  Client db = Client::Open(folder.path());
  db.Update("INSERT DATA { <urn:s> <urn:p> 1 }");
  std::string pattern = "?s ?p ?o";
  for (int level = 0; level < 250; ++level) pattern = "?s ?p ?o OPTIONAL { " + pattern + " }";
  EXPECT_EQ(db.Query("SELECT * { " + pattern + " }").size(), 1);
  std::string chain;
  for (int step = 0; step < 500; ++step) chain += fmt::format("OPTIONAL {{ ?s ?p ?o{} }} ", step);
  const auto ask = [&] { return db.Query("SELECT ?s { " + chain + " }").size(); };
  EXPECT_EQ(ask(), 1);

  pthread_attr_t usual;
  pthread_attr_t small;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 20);
  pthread_setattr_default_np(&small);
  std::jthread([&] {
    pthread_setattr_default_np(&usual);
    EXPECT_THAT(ask, testing::ThrowsMessage<Error>(HasSubstr("this thread's stack")));
  }).join();
}

TEST(EmbeddedLibraryTest, HoldsItsFolderAloneAndResultsOutliveIt) {
  const TemporaryFolder folder;
  std::optional<Client> db = Client::Open(folder.path());
  db->Update("INSERT DATA { <urn:s> <urn:p> 'kept' }");
  EXPECT_THROW(Client::Open(folder.path()), Error);
  const Result result = db->Query("SELECT ?o { ?s ?p ?o }");
  db.reset();
  EXPECT_THAT(Texts(result), ElementsAre("kept"));
  EXPECT_TRUE(Client::Open(folder.path()).Query("ASK { ?s ?p 'kept' }").boolean());
}

TEST(RemoteLibraryTest, ATransactionGoesOnPastServersThatDrainOrStop) {
  Served served;
  std::optional<Port> second(std::in_place, served.database, served.budget);
  const Port third(served.database, served.budget);
  Client db = Client::Connect(
      {.servers = {served.first->address(), second->address(), third.address()}, .retry_time = {}});
  Transaction transaction = db.Begin();
  transaction.Update("INSERT DATA { <urn:s> <urn:p> 1 }");
  served.first->Drain();
  transaction.Update("INSERT DATA { <urn:s> <urn:p> 2 }");
  second.reset();
  transaction.Commit();
  EXPECT_THAT(Texts(db.Query("SELECT ?o { ?s ?p ?o } ORDER BY ?o")), ElementsAre("1", "2"));
}

TEST(RemoteLibraryTest, WaitsForAServerToReturn) {
  Served served;
  const uint16_t number = served.first->number();
  const std::string address = served.first->address();
  served.first.reset();
  const char* const insert = "INSERT DATA { <urn:s> <urn:p> [] }";
  EXPECT_EQ(Thrown([&] {
              Client::Connect({.servers = {address}, .retry_time = {}}).Update(insert);
            }).code(),
            Code::kUnavailable);
  Client db = Client::Connect({.servers = {address}, .retry_time = std::chrono::minutes(1)});
  EXPECT_EQ(Thrown([&] { db.Update(insert, {}, {.timeout = milliseconds(50)}); }).code(),
            Code::kDeadlineExceeded);
  const std::jthread restarter([&] {
    std::this_thread::sleep_for(milliseconds(100));
    served.first.emplace(served.database, served.budget, number);
  });
  db.Update(insert);
  EXPECT_EQ(db.Query("SELECT * { ?s ?p ?o }").size(), 1);
}

TEST(RemoteLibraryTest, LogsInOverMutualTls) {
  Served served;
  const std::string command = fmt::format(
      "cd '{}' && openssl req -x509 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 "
      "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -out cert -keyout key 2>/dev/null",
      served.folder.path().string());
  ASSERT_EQ(std::system(command.c_str()), 0);
  const auto read = [&](const char* name) {
    std::string text;
    std::getline(std::ifstream(served.folder.path() / name), text, '\0');
    return text;
  };
  const Tls tls{read("cert"), read("key"), read("cert")};
  const auto authenticator = Unwrap(Authenticator::Make(*served.database.cluster, served.budget,
                                                        {std::string(32, 'k'), "pass:word"}));
  ASSERT_OK(authenticator->Refresh());
  const Port port(served.database, served.budget, 0, authenticator.get(), &tls);
  const std::string token =
      Unwrap(authenticator->Issue(Unwrap(authenticator->CheckPassword(0, "groot", "pass:word"))))
          .access;
  const TlsOptions both{tls.authority, tls.certificate, tls.key};
  const auto write = [&](ConnectOptions options) {
    options.servers = {port.address()};
    options.retry_time = {};
    Client::Connect(options).Transact(
        [](Transaction& transaction) { transaction.Update("CLEAR ALL"); });
  };
  EXPECT_NO_THROW(write({.tls = both, .user = "groot", .password = "pass:word"}));
  EXPECT_NO_THROW(write({.tls = both, .token = token}));
  EXPECT_EQ(Thrown([&] { write({.tls = both, .user = "groot", .password = "guess"}); }).code(),
            Code::kUnauthenticated);
  for (const TlsOptions& half :
       {TlsOptions{tls.authority}, TlsOptions{"", tls.certificate, tls.key}}) {
    EXPECT_EQ(Thrown([&] { write({.tls = half, .token = token}); }).code(), Code::kUnavailable);
  }
}

TEST(RemoteLibraryTest, RefusesOptionsThatAreUnsafeOrWrong) {
  const std::vector<std::string> far = {"db.invalid:9080"};  // Nothing is dialled before a call.
  const std::pair<ConnectOptions, const char*> cases[] = {
      {{}, "no server"},
      {{.servers = far, .user = "ann", .password = "secret"}, "in the clear"},
      {{.servers = far, .token = "secret"}, "in the clear"},
      {{.servers = far, .user = "ann"}, "with a password"},
      {{.servers = far, .token = "secret\n"}, "without a line end"},
      {{.servers = far, .tls = TlsOptions{.authority = "ca.pem"}}, "PEM text"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(Thrown([&] { Client::Connect(c.first); }).what(), HasSubstr(c.second));
  }
}

}  // namespace
}  // namespace hopgraph::client
