// Owners of the text that terms point to.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "term/term.h"

namespace hopgraph {

// Holds texts, at fixed addresses, until it is destroyed. Not thread-safe.
class TextArena {
 public:
  // `kind` must be one that has text. For literals from outside, use MakeLiteral instead.
  Term Make(Kind kind, std::string_view value, std::string_view annotation = {}) {
    void* memory = Allocate(Text::Footprint(value.size() + annotation.size()));
    return Term::OfText(kind, Text::Place(memory, value, annotation));
  }
  // Returns an equal term whose text, if it has any, lives here.
  Term Copy(Term term);
  // Makes room for texts whose footprints add up to `bytes`, in one allocation of that size.
  void Reserve(size_t bytes);
  size_t bytes() const { return bytes_; }

 private:
  void* Allocate(size_t size);

  std::vector<std::unique_ptr<char[]>> chunks_;
  char* next_ = nullptr;
  size_t free_ = 0;
  size_t bytes_ = 0;
};

// A term that keeps its text alive. Cheap to copy.
class OwnedTerm {
 public:
  OwnedTerm() = default;
  explicit OwnedTerm(Term term);
  OwnedTerm(Kind kind, std::string_view value, std::string_view annotation = {});

  static OwnedTerm Name(std::string_view name) { return {Kind::kName, name}; }

  Term get() const { return term_; }
  Kind kind() const { return term_.kind; }
  const std::shared_ptr<const void>& owner() const { return owner_; }
  friend bool operator==(const OwnedTerm& a, const OwnedTerm& b) { return a.term_ == b.term_; }

 private:
  Term term_;
  std::shared_ptr<const void> owner_;
};

}  // namespace hopgraph
