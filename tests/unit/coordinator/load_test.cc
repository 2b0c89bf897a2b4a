#include <gmock/gmock.h>

#include "status_matchers.h"
#include "term/vocabulary.h"
#include "test_store.h"

namespace hopgraph {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using Type = GraphTarget::Type;

GraphTarget GraphG() { return {Type::kNamed, "http://e/g"}; }

// Enough statements for more than one part.
std::string ManyStatements() {
  std::string text;
  for (int i = 0; i < 60'000; ++i) text += fmt::format(":s{} :p {} .\n", i % 100, i);
  return text;
}

TEST(LoadTest, ReplacesOnlyItsTarget) {
  TestStore store;
  ASSERT_OK(store.LoadTriG(":a :p 1 . :g { :a :p 2 } :h { :a :p 3 }", {}, false));
  ASSERT_OK(store.LoadTriG(":a :p 4 .", GraphG(), true));
  ASSERT_OK(store.LoadTriG(":a :p 5 .", {Type::kDefault}, true));
  EXPECT_THAT(Unwrap(store.Export()), UnorderedElementsAre(":a :p 5", ":a :p 4 :g", ":a :p 3 :h"));
  EXPECT_THAT(Unwrap(store.Export(GraphG())), ElementsAre(":a :p 4"));
  EXPECT_THAT(Unwrap(store.Export({Type::kDefault})), ElementsAre(":a :p 5"));
}

TEST(LoadTest, AnEmptyDocumentCreatesItsGraph) {
  TestStore store;
  EXPECT_EQ(store.Export(GraphG()).status().code(), absl::StatusCode::kNotFound);
  ASSERT_OK(store.LoadTriG("", GraphG(), false));
  EXPECT_THAT(Unwrap(store.Export(GraphG())), IsEmpty());
}

TEST(LoadTest, ALargeLoadTakesEffectWholeOrNotAtAll) {
  TestStore store;
  const std::string count = "SELECT (COUNT(*) AS ?n) { GRAPH :g { ?s ?p ?o } }";
  ASSERT_OK(store.LoadTriG(":old :q 1 . :s0 :p 0 .", GraphG(), false));
  EXPECT_FALSE(store.LoadTriG(ManyStatements() + "broken", GraphG(), true).ok());
  EXPECT_THAT(Unwrap(store.Run(count)), ElementsAre("2"));
  ASSERT_OK(store.LoadTriG(ManyStatements(), GraphG(), true));
  EXPECT_THAT(Unwrap(store.Run(count)), ElementsAre("60000"));
}

TEST(LoadTest, ALargeReplacementConflictsOnlyWithWritesToItsGraph) {
  TestStore store;
  RequestContext context(store.budget());
  const OwnedTerm node = OwnedTerm::Name("http://e/a");
  const OwnedTerm graph = OwnedTerm::Name(GraphG().iri);
  Quads quads;
  for (int i = 0; i < 60'000; ++i)
    quads.Append(node.get(), node.get(), Term::Integer(i), graph.get());
  const auto race = [&](const std::string& rival) {
    const auto load = Unwrap(store.coordinator().BeginLoad(context, GraphG(), true));
    EXPECT_OK(load->Add(quads));
    EXPECT_OK(store.Run("INSERT DATA { GRAPH " + rival + " { :late :q 1 } }"));
    return load->Commit();
  };
  // A sorted load reads the graph only once it has arrived whole, and so comes second.
  EXPECT_OK(race(":h"));
  EXPECT_OK(race(":g"));
  EXPECT_THAT(Unwrap(store.Run("SELECT ?g { GRAPH ?g { :late :q 1 } }")), ElementsAre(":h"));

  Reservation no_room_to_sort(store.budget());
  ASSERT_OK(no_room_to_sort.Resize(store.budget().limit() / 2));
  EXPECT_OK(race(":h"));
  EXPECT_TRUE(absl::IsAborted(race(":g")));
}

TEST(LoadTest, RefusesWhatIsNotAStatementAndThenCannotCommit) {
  TextArena text;
  const Term iri = text.Make(Kind::kName, "http://e/a");
  const struct {
    Term subject, predicate, object, graph;
    const char* problem;
  } cases[] = {
      {{}, iri, iri, {}, "the subject of statement 2 of a batch: it is missing"},
      {Term::Integer(1), iri, iri, {}, "it is a literal"},
      {iri, text.Make(Kind::kName, "_:b"), iri, {}, "it is a blank node"},
      {iri, Term::Node(kGraphRegistry), iri, {}, "not an IRI"},
      {iri, iri, text.Make(Kind::kDigest, "x"), {}, "not an IRI"},
      {iri, iri, text.Make(Kind::kName, "relative"), {}, "not an absolute IRI"},
      {iri, iri, text.Make(Kind::kName, "_:"), {}, "blank node label"},
      {iri, iri, text.Make(Kind::kString, "\xff"), {}, "UTF-8"},
      {iri, iri, text.Make(Kind::kString, "a", "en"), {}, "its kind cannot have"},
      {iri, iri, text.Make(Kind::kLangString, "a", "e n"), {}, "language tag"},
      {iri, iri, text.Make(Kind::kTyped, "a", "x:a>"), {}, "its datatype"},
      {iri, iri, Term{Kind::kBoolean, 2}, {}, "outside the range"},
      {iri, iri, iri, Term::Integer(1), "the graph of"},
  };
  TestStore store;
  RequestContext context(store.budget());
  for (const auto& c : cases) {
    const auto load = Unwrap(store.coordinator().BeginLoad(context, {}, false));
    Quads quads;
    quads.Append(iri, iri, iri);
    ASSERT_OK(load->Add(quads));
    quads.Append(c.subject, c.predicate, c.object, c.graph);
    EXPECT_THAT(Message(load->Add(quads)), testing::HasSubstr(c.problem));
    EXPECT_EQ(load->Commit().code(), absl::StatusCode::kInvalidArgument);
  }
  EXPECT_THAT(Unwrap(store.Export()), IsEmpty());
}

TEST(LoadTest, GivesEachLiteralItsOneForm) {
  TextArena text;
  const Term iri = text.Make(Kind::kName, "http://e/a");
  Quads quads;
  quads.Append(iri, iri, text.Make(Kind::kTyped, "7", xsd::kInteger));
  quads.Append(iri, iri, Term::Integer(7));
  TestStore store;
  RequestContext context(store.budget());
  const auto load = Unwrap(store.coordinator().BeginLoad(context, {}, false));
  ASSERT_OK(load->Add(quads));
  ASSERT_OK(load->Commit());
  EXPECT_THAT(Unwrap(store.Export()), ElementsAre(":a :a 7"));
}

}  // namespace
}  // namespace hopgraph
