#include <gmock/gmock.h>

#include "documents.h"
#include "status_matchers.h"

namespace hopgraph {
namespace {

using testing::EndsWith;
using testing::StartsWith;

struct TableCase {
  const char* name;
  std::string_view document;
  std::string expected;
  TableOptions options = {};
};

std::string ReadTable(const char* name, std::string_view document,
                      const TableOptions& options = {}) {
  return Read(document, {.format = Format::kCsv, .document_name = name, .table = options});
}

TEST(TableReaderTest, MapsNodesAndEdges) {
  const TableCase cases[] = {
      {"x.csv", "# only a comment\n\n", ""},
      {"d/tagclass_0_0.csv.gz", "id|name\nx y|a\"b\n",
       "<tagclass/x%20y> <type> <Tagclass>\n<tagclass/x%20y> <id> \"x y\"\n<tagclass/x%20y> <name> "
       "\"a\\\"b\"\n"},
      {"tag_hasType_tagclass_0_0.csv", "Tag.id|TagClass.id\n1|2\n",
       "<tag/1> <hasType> <tagclass/2>\n"},
      {"Person_knows_Person/part-00000.csv", "since|Person1Id|Person2Id\nMay|1|2\n|1|3",
       "<person/1> <knows> <person/2>\n_:0 <type> <Statement>\n_:0 <subject> <person/1>\n_:0 "
       "<predicate> <knows>\n_:0 <object> <person/2>\n_:0 <since> \"May\"\n<person/1> <knows> "
       "<person/3>\n"},
      {"x.csv", "key:ID(Film),:LABEL,tags:string[],:IGNORE,rdfs:label\na,A;B,1;2,x,y",
       "<film/a> <type> <Film>\n<film/a> <type> <A>\n<film/a> <type> <B>\n<film/a> <key> "
       "\"a\"\n<film/a> <tags> \"1\"\n<film/a> <tags> \"2\"\n<film/a> <rdfs:label> \"y\"\n"},
      {"x.csv", ":START_ID(Person),:END_ID,:TYPE\n1,2,SAW", "<person/1> <SAW> <node/2>\n"},
      {"web.txt", "# From\tTo\n0\t1\n% more\n  1   007 \n",
       "<node/0> <edge> <node/1>\n<node/1> <edge> <node/007>\n"},
      {"web.txt", "# ToNodeId\tFromNodeId\n0\t1\n", "<node/1> <edge> <node/0>\n"},
      {"web.txt", "\"# A graph\"\n\"# ToNodeId\"\t\"FromNodeId\"\n\"0\"\t\"1\"\n",
       "<node/1> <edge> <node/0>\n"},
      {"edges.csv", "\"#ToNodeId\",\"FromNodeId\"\n0,1\n", "<node/1> <edge> <node/0>\n"},
      {"nodes.csv", "#id,age\n1,34\n",
       "<node/1> <id> \"1\"^^<integer>\n<node/1> <age> \"34\"^^<integer>\n"},
      {"e.csv",
       "1.0,2.0\n",
       "<node/1> <edge> <node/2.0>\n",
       {.column_types = {{"source", "integer"}, {"target", "string"}}}},
      {"nodes.csv", "Id\na\n", "<node/a> <id> \"a\"\n"},
      {"road_edges.csv", "Target,Source\na,b\n", "<node/b> <edge> <node/a>\n"},
      {"-",
       "a b\n",
       "<n:t/a> <http://p> <n:u/b>\n",
       {.iri_prefix = "n:",
        .source_type = "T",
        .target_type = "U",
        .edge_predicate = "http://p",
        .columns = {"x", "y"}}},
      {"-",
       "k;a,b\nx;1\n",
       "<t/x> <type> <T>\n<t/x> <k> \"x\"\n<t/x> <a,b> \"1\"\n",
       {.kind = TableKind::kNodes,
        .node_type = "T",
        .separator = ';',
        .column_types = {{"a,b", "string"}}}},
  };
  for (const TableCase& c : cases)
    EXPECT_EQ(ReadTable(c.name, c.document, c.options), c.expected) << c.document;
}

TEST(TableReaderTest, ReadsATableHoweverItIsSaved) {
  const std::string_view documents[] = {
      "id,note\na,\"x, \"\"y\"\"\nz\"\nb,\n",
      "\xef\xbb\xbfID;note\r\n\r\na;\"x, \"\"y\"\"\nz\"\r\n;\r\nb;",
      "sep=|\r\"id\"|\"note\"\r\"a\"|\"x, \"\"y\"\"\nz\"\r\"b\"|\"\"\r",
      "# notes\nid\tnote\t\na\t\"x, \"\"y\"\"\nz\"\t\nid\tnote\t\nb\t\t\n",
      "id, note\na , \"x, \"\"y\"\"\nz\" \nb, \n",
  };
  for (const std::string_view document : documents) {
    EXPECT_EQ(ReadTable("nodes.csv", document),
              "<node/a> <id> \"a\"\n<node/a> <note> \"x, \\\"y\\\"\\nz\"\n<node/b> <id> \"b\"\n")
        << document;
  }
}

TEST(TableReaderTest, TypesCellsWithoutLosingInformation) {
  const struct {
    const char* column;
    const char* cell;
    const char* literal;
  } cases[] = {
      {"v", "-12", R"("-12"^^<integer>)"},
      {"v", "123456789012345678901234", R"("123456789012345678901234"^^<integer>)"},
      {"v", "007", R"("007")"},
      {"v", "+4930123", R"("+4930123")"},
      {"v", "12E4", R"("12E4")"},
      {"v", "1,5", R"("1,5")"},
      {"v", "1.50", R"("1.50"^^<decimal>)"},
      {"v", "1e-05", R"("1e-05"^^<double>)"},
      {"v", "TRUE", R"("true"^^<boolean>)"},
      {"v", "2024-02-29", R"("2024-02-29"^^<date>)"},
      {"v", "2023-02-29", R"("2023-02-29")"},
      {"v", "01/02/2024", R"("01/02/2024")"},
      {"v", "2010-03-13T02:10:23.099+0000", R"("2010-03-13T02:10:23.099+00:00"^^<dateTime>)"},
      {"v", "2010-03-13 02:10:23", R"("2010-03-13T02:10:23"^^<dateTime>)"},
      {"v", "2010-03-13T02:61:23Z", R"("2010-03-13T02:61:23Z")"},
      {"v:int", "007", R"("007"^^<integer>)"},
      {"v:FLOAT", "3", R"("3"^^<double>)"},
      {"v:boolean", "0", R"("false"^^<boolean>)"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(ReadTable("nodes.csv", fmt::format("id|{}\na|{}", c.column, c.cell)),
                EndsWith(fmt::format("<v> {}\n", c.literal)));
  }
}

TEST(TableReaderTest, RefusesWhatIsBrokenOrAmbiguous) {
  const TableCase cases[] = {
      {"t.csv", "id,a\n1,\"x\ny\"\n2\n", "t.csv:4:1: expected 2 cells in this row, found 1"},
      {"t.csv", "id,a\n1,\"x\n2,y\n", "t.csv:2:3: this quoted cell does not end"},
      {"t.csv", "id,a\n1,\"x\"y\n", "t.csv:2:3: this quoted cell does not end"},
      {"t.csv", "id,a\n,x\n", "t.csv:2:1: the column 'id' cannot be empty"},
      {"t.csv", "id,a:int\n1,1.5\n",
       "t.csv:2:3: expected an integer such as -12 in the column 'a:int'"},
      {"t.csv", "id,a\n1,M\xfcller\n", "t.csv:2:4: this is not valid UTF-8"},
      {"t.csv", "\nid;a,b\n", "t.csv:2:1: both ';' and ',' could be the separator"},
      {"t.csv", "id\n1.0\n", "t.csv:2:1: the id 1.0 may or may not mean 1"},
      {"t.csv", "id,a,a\n", "t.csv:1:1: two columns are named 'a'"},
      {"t.csv", "id,from,to\n", "t.csv:1:1: the header has both an id and the two ends"},
      {"t.csv", "source,target\n", "t.csv:1:1: the header does not say which type"},
      {"t.csv", "Staff list\nid,a\n", "t.csv:1:1: expected a header with an 'id' column"},
      {"-", "id,a\n", "-:1:1: the table has no file name"},
      {"t.csv",
       "id,a\n",
       "t.csv:1:1: 'money' is not a column type",
       {.column_types = {{"a", "money"}}}},
      {"t.csv", "id,a\n", "the IRI prefix: <x> is not an absolute IRI", {.iri_prefix = "x"}},
  };
  for (const TableCase& c : cases)
    EXPECT_THAT(ReadTable(c.name, c.document, c.options), StartsWith(c.expected));
}

TEST(TableReaderTest, ASkippedRowLeavesNoStatement) {
  int skipped = 0;
  const ReadOptions options{
      .format = Format::kCsv, .document_name = "nodes.csv", .on_bad_line = [&](const Status&) {
        ++skipped;
        return OkStatus();
      }};
  EXPECT_EQ(Describe(Unwrap(ReadBatches("id,n:int\na,x\nb,\"1\nc,\n", options))),
            "<node/c> <id> \"c\"\n");
  EXPECT_EQ(skipped, 2);
}

}  // namespace
}  // namespace hopgraph
