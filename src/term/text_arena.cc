#include "term/text_arena.h"

#include <algorithm>
#include <cstring>

namespace hopgraph {
namespace {

constexpr size_t kSmallestChunk = 256;
constexpr size_t kLargestChunk = 64 << 10;

}  // namespace

Term TextArena::Copy(Term term) {
  if (!HasText(term.kind)) return term;
  const size_t size = term.text().footprint();
  return Term::OfText(term.kind,
                      static_cast<const Text*>(std::memcpy(Allocate(size), &term.text(), size)));
}

void TextArena::Reserve(size_t bytes) {
  if (bytes <= free_) return;
  next_ = chunks_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get();
  free_ = bytes;
  bytes_ += bytes;
}

void* TextArena::Allocate(size_t size) {
  if (size > free_) Reserve(std::max(size, std::clamp(bytes_, kSmallestChunk, kLargestChunk)));
  free_ -= size;
  next_ += size;
  return next_ - size;
}

OwnedTerm::OwnedTerm(Term term) : term_(term) {
  if (HasText(term.kind)) {
    *this = OwnedTerm(term.kind, term.text().value(), term.text().annotation());
  }
}

OwnedTerm::OwnedTerm(Kind kind, std::string_view value, std::string_view annotation) {
  const size_t words = Text::Footprint(value.size() + annotation.size()) / sizeof(uint32_t);
  auto memory = std::make_shared<uint32_t[]>(words);
  term_ = Term::OfText(kind, Text::Place(memory.get(), value, annotation));
  owner_ = std::move(memory);
}

}  // namespace hopgraph
