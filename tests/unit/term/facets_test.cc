#include "term/facets.h"

#include "status_matchers.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

TEST(FacetsTest, SortsKeysAndKeepsTheLastOfEach) {
  TextArena arena;
  const Term text = arena.Make(Kind::kString, std::string_view("a\0b", 3));
  const Term zoned = MakeLiteral("2000-01-01T00:00:00+01:00", xsd::kDateTime, arena);
  const Facet facets[] = {
      {"w", Term::Double(1)}, {"t", text}, {"w", Term::Integer(-2)}, {"d", zoned}};
  const Term packed = PackFacets(facets, arena);

  const std::vector<Facet> unpacked = UnpackFacets(packed, arena);
  ASSERT_EQ(unpacked.size(), 3);
  EXPECT_EQ(unpacked[0].key, "d");
  EXPECT_EQ(unpacked[0].value, zoned);
  EXPECT_EQ(unpacked[1].value, text);
  EXPECT_EQ(PackFacets(unpacked, arena), packed);
  EXPECT_EQ(FindFacet(packed, "w", arena), Term::Integer(-2));
  EXPECT_FALSE(FindFacet(packed, "x", arena).bound());
  EXPECT_FALSE(PackFacets({}, arena).bound());
  EXPECT_TRUE(UnpackFacets({}, arena).empty());
}

}  // namespace
}  // namespace hopgraph
