#include "term/column_codec.h"

#include <gtest/gtest.h>

#include <random>

#include "status_matchers.h"

namespace hopgraph {
namespace {

std::string Encoded(const Column& column) {
  std::string bytes;
  EncodeColumn(column, bytes);
  return bytes;
}

Column RandomColumn(std::mt19937_64& random, size_t size) {
  const std::array kinds = {Kind::kUnbound, Kind::kNode,       Kind::kDouble,
                            Kind::kString,  Kind::kLangString, Kind::kTyped};
  const std::array<std::string, 4> annotations = {"en", "EN", "", std::string(2000, 'a')};
  const bool mixed = random() % 3 == 0;
  const bool ascending = random() % 2 == 0;
  const uint64_t width = random() % 65;
  const uint64_t base = random();
  Kind kind = kinds[random() % kinds.size()];
  Column column;
  for (uint64_t value = base; column.size() < size;) {
    if (mixed) kind = kinds[random() % kinds.size()];
    value = (ascending ? value : base) + (width == 0 ? 0 : random() >> (64 - width));
    column.Append(HasText(kind)
                      ? column.arena().Make(kind, std::to_string(value).substr(random() % 2),
                                            kind == Kind::kString ? "" : annotations[random() % 4])
                      : Term{kind, kind == Kind::kUnbound ? 0 : value});
  }
  return column;
}

TEST(ColumnCodecTest, RoundTripsAnyRange) {
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const Column column = RandomColumn(random, random() % (seed % 2 == 0 ? 8 : 500));
    const size_t begin = random() % (column.size() / 4 + 1);
    std::string bytes;
    EncodeColumn(column, begin, column.size(), bytes);
    ByteReader in(bytes);
    const Column decoded = Unwrap(DecodeColumn(in));
    EXPECT_TRUE(in.rest().empty());
    ASSERT_TRUE(decoded == column.Slice(begin, column.size()));
    for (size_t row = 0; row < decoded.size(); ++row) {
      if (decoded.kind(row) != Kind::kLangString) continue;
      ASSERT_EQ(decoded[row].text().annotation(), column[begin + row].text().annotation());
    }
  }
}

TEST(ColumnCodecTest, PacksTightly) {
  Column ids;
  Column texts;
  for (uint64_t i = 0; i < 1280; ++i) {
    ids.Append(Term::Node((uint64_t{1} << 50) + 3 * i));
    texts.Append(texts.arena().Make(Kind::kTyped, i % 2 == 0 ? "yes" : "no", "urn:a-datatype"));
  }
  EXPECT_LT(Encoded(ids).size(), 1280 * 2 / 8 + 50);
  EXPECT_LT(Encoded(texts).size(), 1280 / 8 + 60);
  EXPECT_EQ(Encoded(Column(Kind::kNode, {20})).size(), 4);
}

// Stores written by every earlier release hold these bytes.
TEST(ColumnCodecTest, KeepsItsFormat) {
  Column column(Kind::kNode, {20, 21, 24});
  column.Append(column.arena().Make(Kind::kLangString, "hi", "en"));
  using std::string_literals::operator""s;
  EXPECT_EQ(Encoded(column),
            "\x04\xff\x85\x02\x00\x00\x08"  // The size, and the kinds.
            "\x82\x28\x34"                  // The nodes.
            "\x01\x01\x02"
            "en\x80\x04hi"s);
}

TEST(ColumnCodecTest, SurvivesDamage) {
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::string bytes = Encoded(RandomColumn(random, 1 + random() % 20));
    ByteReader cut(std::string_view(bytes).substr(0, random() % bytes.size()));
    EXPECT_TRUE(absl::IsDataLoss(DecodeColumn(cut).status()));

    bytes[random() % std::min<size_t>(bytes.size(), 30)] = static_cast<char>(random());
    ByteReader in(bytes);
    const StatusOr<Column> column = DecodeColumn(in);
    EXPECT_TRUE(column.ok() ? column->bytes() < 2048 * bytes.size()
                            : absl::IsDataLoss(column.status()));
  }
  ByteReader huge("\xff\xff\xff\xff\xff\xff\xff\xff\x7f\x01\x80\x02");
  EXPECT_TRUE(absl::IsDataLoss(DecodeColumn(huge).status()));
}

}  // namespace
}  // namespace hopgraph
