#include "catalog/schema_codec.h"

#include <gtest/gtest.h>

namespace hopgraph {
namespace {

bool DecodesAgain(const PredicateSchema& predicate) {
  std::string bytes;
  EncodeSchemaChange({.predicates = {predicate}}, bytes);
  ByteReader in(bytes);
  const SchemaChange change = DecodeSchemaChange(in);
  return in.ok() && change.predicates == std::vector{predicate};
}

TEST(SchemaCodecTest, RefusesUnknownTypesAndTokenizers) {
  EXPECT_TRUE(DecodesAgain({.type = ValueType::kBinary, .indexes = {{Tokenizer::kHour}}}));
  EXPECT_FALSE(DecodesAgain({.type = ValueType{200}}));
  EXPECT_FALSE(DecodesAgain({.indexes = {{Tokenizer{200}}}}));
}

}  // namespace
}  // namespace hopgraph
