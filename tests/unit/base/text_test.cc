#include "base/text.h"

#include <gtest/gtest.h>

namespace hopgraph {
namespace {

TEST(TextTest, PrefixEndsBetweenCharacters) {
  EXPECT_EQ(Utf8Prefix("a€b", 0), "");
  EXPECT_EQ(Utf8Prefix("a€b", 3), "a");
  EXPECT_EQ(Utf8Prefix("a€b", 4), "a€");
  EXPECT_EQ(Utf8Prefix("a€b", 9), "a€b");
  EXPECT_EQ(Utf8Prefix("\x80\x80\x80", 2), "");
}

TEST(TextTest, PercentThatStartsNoEscapeStays) {
  EXPECT_EQ(PercentDecoded("a%20b%2f"), "a b/");
  EXPECT_EQ(PercentDecoded("%2520"), "%20");
  EXPECT_EQ(PercentDecoded("%zz%-1%%41%4"), "%zz%-1%A%4");
}

TEST(TextTest, NumberTakesTheWholeText) {
  EXPECT_EQ(ParseUnsigned("0x1F"), 31U);
  EXPECT_EQ(ParseUnsigned("010"), 10U);
  for (const char* text : {"", "0x", "-1", "1 ", "18446744073709551616"}) {
    EXPECT_EQ(ParseUnsigned(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace hopgraph
