// Each facet is its sized key, its kind, and then its payload or its sized text and annotation.
#include "term/facets.h"

#include <algorithm>
#include <string>

#include "base/bytes.h"

namespace hopgraph {
namespace {

// A facet whose text still lies in the packed term.
struct PackedFacet {
  Term Value(TextArena& arena) const {
    return HasText(kind) ? arena.Make(kind, text, annotation) : Term{kind, payload};
  }

  std::string_view key;
  Kind kind = Kind::kUnbound;
  uint64_t payload = 0;
  std::string_view text;
  std::string_view annotation;
};

void PutFacet(const Facet& facet, std::string& out) {
  PutSized(out, facet.key);
  out += static_cast<char>(facet.value.kind);
  if (HasText(facet.value.kind)) {
    PutSized(out, facet.value.text().value());
    PutSized(out, facet.value.text().annotation());
  } else {
    PutBigEndian(out, facet.value.payload);
  }
}

// False at the end.
bool ReadFacet(ByteReader& in, PackedFacet& facet) {
  if (in.rest().empty()) return false;
  facet.key = in.Sized();
  facet.kind = static_cast<Kind>(in.Byte());
  if (HasText(facet.kind)) {
    facet.text = in.Sized();
    facet.annotation = in.Sized();
  } else {
    facet.payload = in.BigEndian();
  }
  return in.ok();
}

ByteReader FacetReader(Term packed) {
  return ByteReader(packed.kind == Kind::kString ? packed.text().value() : std::string_view());
}

}  // namespace

Term PackFacets(std::span<const Facet> facets, TextArena& arena) {
  std::vector<Facet> sorted;
  if (!std::ranges::is_sorted(facets, {}, &Facet::key)) {
    sorted.assign(facets.begin(), facets.end());
    std::ranges::stable_sort(sorted, {}, &Facet::key);
    facets = sorted;
  }
  thread_local std::string packed;
  packed.clear();
  for (size_t i = 0; i < facets.size(); ++i) {
    const bool replaced = i + 1 < facets.size() && facets[i + 1].key == facets[i].key;
    if (!replaced && facets[i].value.bound()) PutFacet(facets[i], packed);
  }
  return packed.empty() ? Term{} : arena.Make(Kind::kString, packed);
}

std::vector<Facet> UnpackFacets(Term packed, TextArena& arena) {
  std::vector<Facet> facets;
  ByteReader in = FacetReader(packed);
  for (PackedFacet facet; ReadFacet(in, facet);) facets.push_back({facet.key, facet.Value(arena)});
  return facets;
}

Term FindFacet(Term packed, std::string_view key, TextArena& arena) {
  ByteReader in = FacetReader(packed);
  for (PackedFacet facet; ReadFacet(in, facet);) {
    if (facet.key == key) return facet.Value(arena);
  }
  return {};
}

}  // namespace hopgraph
