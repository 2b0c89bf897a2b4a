#include <gmock/gmock.h>

#include "documents.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

using testing::HasSubstr;

std::string Document(std::string_view body, std::string_view prologue = "") {
  return fmt::format("{}<r:RDF xmlns:r='{}' xmlns:e='e:'>\n{}</r:RDF>", prologue, rdf::kPrefix,
                     body);
}

std::string ReadXml(std::string_view body, std::string_view prologue = "") {
  return Read(Document(body, prologue), {Format::kRdfXml, "d", "b:/"});
}

TEST(RdfXmlTest, ReadsStatements) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"<e:T r:about='s' e:p='v' xml:lang='en'><e:q xml:lang=''/></e:T>",
       "<b:/s> <type> <e:T>\n<b:/s> <e:p> \"v\"@en\n<b:/s> <e:q> \"\"\n"},
      {"<r:Description r:nodeID='n'><r:li r:nodeID='n'/><r:li> <r:Description/> "
       "</r:li></r:Description>",
       "_:0 <_1> _:0\n_:0 <_2> _:1\n"},
      {"<r:Description xml:base='c:/d/e'><e:p r:ID='i' r:resource='../o'/></r:Description>",
       "_:0 <e:p> <c:/o>\n<c:/d/e#i> <type> <Statement>\n<c:/d/e#i> <subject> _:0\n<c:/d/e#i> "
       "<predicate> <e:p>\n<c:/d/e#i> <object> <c:/o>\n"},
      {"<r:Description><e:p r:parseType='Collection'><r:Description "
       "r:about='x'/></e:p></r:Description>",
       "_:0 <e:p> _:1\n_:1 <first> <b:/x>\n_:1 <rest> <nil>\n"},
      {"<r:Description><e:p r:parseType='Literal'><e:a z='&lt;' "
       "b='1'><e:b/>&amp;<!--c--></e:a></e:p></r:Description>",
       R"(_:0 <e:p> "<e:a xmlns:e=\"e:\" b=\"1\" z=\"&lt;\"><e:b></e:b>&amp;<!--c--></e:a>"^^<XMLLiteral>)"
       "\n"},
  };
  for (const auto& [body, expected] : cases) EXPECT_EQ(ReadXml(body), expected) << body;
}

TEST(RdfXmlTest, NamesThePlaceAndCauseOfAnError) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"<e:T><e:p>x<e:T/></e:p></e:T>", "d:2:12: this property already has its value"},
      {"<e:T r:ID='a'/>\n<e:T r:ID='a'/>", "d:3:1: rdf:ID 'a' is used twice"},
      {"<e:T r:nodeID='1'/>", "d:2:1: rdf:ID and rdf:nodeID take an XML name"},
      {"<e:T r:about='a b'/>", "d:2:1: an IRI cannot hold the character U+0020"},
      {"<T/>", "d:2:1: the name 'T' has no namespace"},
      {"<e:T></e:U>", "d:2:8: bad XML: mismatched tag"},
  };
  for (const auto& [body, expected] : cases)
    EXPECT_THAT(ReadXml(body), HasSubstr(expected)) << body;
  EXPECT_THAT(ReadXml(Repeat("<e:T><e:p>", kMaxNesting / 2)), HasSubstr("nesting is deeper"));
}

TEST(RdfXmlTest, ExpandsOnlyItsOwnEntities) {
  constexpr std::string_view kBody = "<r:Description><e:p>&x;</e:p></r:Description>";
  EXPECT_EQ(ReadXml(kBody, "<!DOCTYPE r:RDF [<!ENTITY x 'y'>]>"), "_:0 <e:p> \"y\"\n");
  for (const char* prologue :
       {"<!DOCTYPE r:RDF [<!ENTITY x SYSTEM '" HOPGRAPH_TEST_DATA "/edges.txt'>]>",
        "<!DOCTYPE r:RDF SYSTEM 'x.dtd'>"}) {
    EXPECT_THAT(ReadXml(kBody, prologue), HasSubstr("are not read"));
  }
}

TEST(RdfXmlTest, BoundsTheExpansionOfEntities) {
  std::string entities = fmt::format("<!ENTITY e0 '{}'>", std::string(1000, 'x'));
  for (int i = 1; i < 9; ++i)
    entities += fmt::format("<!ENTITY e{} '{}'>", i, Repeat(fmt::format("&e{};", i - 1), 10));
  const std::string document =
      Document("<e:T><e:p>&e8;</e:p></e:T>", "<!DOCTYPE r:RDF [" + entities + "]>");
  EXPECT_THAT(ReadBatches(document, {Format::kRdfXml}).status().ToString(),
              HasSubstr("amplification"));
}

}  // namespace
}  // namespace hopgraph
