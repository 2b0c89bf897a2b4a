#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ask/shapes.h"
#include "ask/wording.h"
#include "term/text_arena.h"

namespace hopgraph::ask {

// The short texts of a graph, by the stems of their words. Const methods are thread-safe.
class Lexicon {
 public:
  // What one entry takes beside its text, about.
  static constexpr size_t kEntryBytes = 160;

  struct Entry {
    Term text;
    uint32_t property = 0;
    uint32_t keys = 0;  // How many it is listed under.
    uint64_t subjects = 0;
    Shapes shapes;  // Of the subjects.
  };
  struct Match {
    const Entry* entry = nullptr;
    double score = 0;    // 1 for the very text.
    bool whole = false;  // The phrase has all its words, or their inflections.
    bool plural = false;
  };

  // Notes one statement. A long text is left out.
  void Add(uint32_t property, Term text, ShapeId subject);
  // Comes after the last Add.
  void Seal(std::string language);

  // The few texts that `phrase` most likely means, best first.
  std::vector<Match> Find(std::span<const Word> phrase) const;
  size_t bytes() const { return texts_.bytes() + entries_.size() * kEntryBytes; }

 private:
  using Key = std::pair<uint32_t, Term>;
  struct KeyHash {
    size_t operator()(const Key& key) const { return MixBits(Hash(key.second) + key.first); }
  };

  std::vector<const Entry*> ListedUnder(std::span<const uint64_t> keys) const;

  std::string language_;
  TextArena texts_;
  std::vector<Entry> entries_;
  absl::flat_hash_map<Key, size_t, KeyHash> numbers_;  // Until Seal.
  std::vector<uint64_t> postings_;  // A key in the upper half and an entry in the lower, ascending.
};

}  // namespace hopgraph::ask
