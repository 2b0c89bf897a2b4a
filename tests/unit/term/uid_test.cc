#include "term/uid.h"

#include <gtest/gtest.h>

namespace hopgraph {
namespace {

TEST(UidTest, OnlyTheExactIriNamesAUidNode) {
  EXPECT_EQ(ParseUid("31"), ParseUid("0x1F"));
  EXPECT_EQ(IriOfUidNode(NodeOfUid(31)), "urn:hopgraph:node:0x1f");
  EXPECT_EQ(UidNodeOfIri("urn:hopgraph:node:0x1f"), NodeOfUid(31));
  for (const char* uid : {"", "0x", "0x0", "0x01", "0x1F", "31", "0xffffff0000000010"}) {
    EXPECT_FALSE(UidNodeOfIri(std::string(kNodeIriPrefix) + uid)) << uid;
  }
  for (const char* uid : {"", "0", "0x", "-1", "1 ", "0x10000000000000000"}) {
    EXPECT_FALSE(ParseUid(uid)) << uid;
  }
}

TEST(UidTest, PredicateNamesAndIrisUndoEachOther) {
  EXPECT_EQ(IriOfPredicate("a b"), "urn:hopgraph:predicate:a%20b");
  EXPECT_EQ(IriOfPredicate("http://e/p"), "http://e/p");
  for (const char* name : {"friend", "100%", "_:x", "名前", "urn:hopgraph:predicate:friend"}) {
    EXPECT_EQ(PredicateOfIri(IriOfPredicate(name)), name);
  }
  for (const char* rest : {"", "%", "%41", "http%3A//e/p", "friend"}) {
    const std::string iri = std::string(kPredicateIriPrefix) + rest;
    EXPECT_EQ(IriOfPredicate(PredicateOfIri(iri)), iri);
  }
}

}  // namespace
}  // namespace hopgraph
