// How a schema binds SPARQL.
#include <gmock/gmock.h>

#include "status_matchers.h"
#include "term/uid.h"
#include "test_store.h"

namespace hopgraph {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class SparqlSchemaTest : public testing::Test {
 protected:
  SparqlSchemaTest() {
    SchemaChange change{.predicates = {
                            {.name = "age", .type = ValueType::kInt},
                            {.name = "name", .type = ValueType::kString, .language = true},
                            {.name = "mail", .type = ValueType::kString, .unique = true},
                            {.name = "secret", .type = ValueType::kPassword},
                        }};
    for (PredicateSchema& predicate : change.predicates) {
      predicate.name.insert(0, "http://e/");
      const Column name = Column::Repeat(OwnedTerm::Name(predicate.name), 1);
      predicate.id = Unwrap(store_.cluster().Bind(context_, name))[0].payload;
    }
    EXPECT_OK(store_.cluster().Alter(context_, change, {}, {}, 0));
  }

  TestStore store_;
  RequestContext context_{store_.budget()};
};

TEST_F(SparqlSchemaTest, ConvertsAndReplacesInTheDefaultGraphOnly) {
  ASSERT_OK(store_.Run("INSERT DATA { :a :age 1 ; :name 'x'@en, 'y'@fr . :b :age 3 }"));
  ASSERT_OK(store_.Run("INSERT DATA { :a :age '2' ; :name 'z'@en . GRAPH :g { :a :age 7, 8 } }"));
  ASSERT_OK(store_.Run("DELETE DATA { :b :age '3' }"));
  EXPECT_THAT(Unwrap(store_.Export()),
              UnorderedElementsAre(":a :age 2", ":a :name \"z\"@en", ":a :name \"y\"@fr",
                                   ":a :age 7 :g", ":a :age 8 :g"));
}

TEST_F(SparqlSchemaTest, RefusesWhatBreaksARule) {
  ASSERT_OK(store_.Run("INSERT DATA { :a :mail 'm' }"));
  const std::pair<std::string, const char*> cases[] = {
      {":b :age 'old'", "http://e/age"},   {":b :age :c", "cannot take a node"},
      {":b :age 1, 2", "takes one value"}, {":b :mail 'n'@en", "needs @lang"},
      {":b :mail 'm'", "is @unique"},      {":b :mail 'n' . :c :mail 'n'", "is @unique"},
  };
  for (const auto& [data, problem] : cases) {
    EXPECT_THAT(store_.Run("INSERT DATA { " + data + " }").status().ToString(), HasSubstr(problem));
  }
  std::string large = ":b :mail 'm' .";
  for (int i = 0; i < 60'000; ++i) large += fmt::format(":s :p {} .\n", i);
  EXPECT_THAT(store_.LoadTriG(large, {}, false).ToString(), HasSubstr("is @unique"));
  ASSERT_OK(store_.Run("INSERT DATA { :a :mail 'other' . :b :mail 'm' }"));
  ASSERT_OK(store_.LoadTriG(large, {}, false));
}

TEST_F(SparqlSchemaTest, NeverShowsAPassword) {
  ASSERT_OK(store_.Run("INSERT DATA { :a :secret 'open sesame' }"));
  for (const char* query :
       {"SELECT * { ?s :secret ?o }", "SELECT * { ?s ?p ?o }", "SELECT * { :a ?p ?o }",
        "SELECT * { :a :secret+ ?o }", "SELECT * { :a !:age ?o }", "DESCRIBE :a"}) {
    EXPECT_THAT(Unwrap(store_.Run(query)), IsEmpty()) << query;
  }
  ASSERT_OK(
      store_.Run("INSERT DATA { :b :secret 'open sesame' } ;"
                 "INSERT { ?s :copy ?o } WHERE { ?s :secret ?o } ; COPY DEFAULT TO :g"));
  EXPECT_THAT(Unwrap(store_.Export()), IsEmpty());

  const auto snapshot = Unwrap(store_.cluster().TakeSnapshot(context_));
  const NodeId secret = snapshot->schema().Find("http://e/secret")->id;
  const auto reader = Unwrap(snapshot->LocalView(1)->Read(secret, Family::kForward));
  EXPECT_EQ(Unwrap(reader->BlockAt(0))->targets.size(), 2U);
}

TEST_F(SparqlSchemaTest, AReservedIriReservesItsUid) {
  ASSERT_OK(store_.Run("INSERT { ?s :p 1 } WHERE { BIND(<urn:hopgraph:node:0x20> AS ?s) }"));
  EXPECT_EQ(Unwrap(store_.cluster().AllocateNodes(context_, 1, {})), NodeOfUid(0x21));
  EXPECT_THAT(Unwrap(store_.Run("SELECT ?s { ?s :p 1 }")),
              ElementsAre(HasSubstr("urn:hopgraph:node:0x20")));
}

}  // namespace
}  // namespace hopgraph
