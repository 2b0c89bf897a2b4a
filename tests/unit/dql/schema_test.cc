#include <gmock/gmock.h>

#include "dql/parser.h"
#include "status_matchers.h"

namespace hopgraph::dql {
namespace {

// Only lists its entries, which is all that WriteSchema asks.
class ListedSchema final : public SchemaView {
 public:
  explicit ListedSchema(std::string_view text) : change_(Unwrap(ParseSchema(text))) {}

  uint64_t epoch() const override { return 0; }
  bool empty() const override { return change_.predicates.empty(); }
  const PredicateSchema* Find(std::string_view) const override { return nullptr; }
  const PredicateSchema* Find(NodeId) const override { return nullptr; }
  const TypeSchema* FindType(std::string_view) const override { return nullptr; }
  std::vector<const PredicateSchema*> Predicates() const override {
    return Addresses(change_.predicates);
  }
  std::vector<const TypeSchema*> Types() const override { return Addresses(change_.types); }

 private:
  template <class T>
  static std::vector<const T*> Addresses(const std::vector<T>& entries) {
    std::vector<const T*> addresses;
    for (const T& entry : entries) addresses.push_back(&entry);
    return addresses;
  }

  SchemaChange change_;
};

TEST(SchemaTest, ReadsWhatItWrites) {
  const std::string written = WriteSchema(ListedSchema(R"(
    # An export's own entries are left out.
    [0x0] <dgraph.drop.op>:string .
    [0x0] type <dgraph.graphql> { dgraph.graphql.schema }
    [0x0] <职业>:string @index(term,exact) @lang @count.
    type: [uid] @reverse @noconflict .
    email: string @unique @index(hash) .
    born.on: dateTime.
    v: float32vector @index(hnsw(metric:"cosine", exponent: "4")) .
    type Person { email: string! <~type>: [Person!]! born.on })"));
  EXPECT_EQ(written, R"(<职业>: string @index(term, exact) @count @lang .
<type>: [uid] @reverse @noconflict .
<email>: string @index(hash) @upsert @unique .
<born.on>: datetime .
<v>: float32vector @index(hnsw(metric:"cosine", exponent:"4")) .
type <Person> {
  <email>
  <~type>
  <born.on>
}
)");
  EXPECT_EQ(WriteSchema(ListedSchema(written)), written);
}

TEST(SchemaTest, SaysWhatIsWrongAndWhere) {
  const std::pair<const char*, const char*> cases[] = {
      {"a: int .\nb: text .", "line 2, column 4: expected a type"},
      {"a: int", "expected '.'"},
      {"a: int @index(term) .", "term indexes the type string"},
      {"a: uid @index .", "expected tokenizers"},
      {"a: string @reverse .", "@reverse needs"},
      {"a: [string] @lang .", "@lang needs"},
      {"a: string @unique @index(term) .", "@unique needs"},
      {"a: datetime @index(year, day) .", "one of year"},
      {"a: float32vector @index(hnsw(metric: \"taxi\")) .", "hnsw takes"},
      {"a: int . a: float .", "declared twice"},
      {"dgraph.name: string .", "reserved"},
      {"dgraph.type: int .", "always [string]"},
      {"[0x1] a: int .", "namespace 0x1"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(Message(ParseSchema(text).status()), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace hopgraph::dql
