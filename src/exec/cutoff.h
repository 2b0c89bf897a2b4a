#pragma once

#include <mutex>

#include "plan/relation.h"
#include "storage/list_reader.h"

namespace hopgraph {

// A value of a top-k sort's first key that k rows already equal or beat. Any earlier step may drop
// a row whose key is worse. Thread-safe.
class Cutoff {
 public:
  explicit Cutoff(const SortKey& key) : key_(key) {}

  // Whether storage orders the terms of this kind as a sort does.
  static bool Suits(Kind kind) { return kind > Kind::kNode && kind <= Kind::kString; }
  // The same holds among the names that are IRIs.
  static bool Suits(Term term) {
    return Suits(term.kind) || (term.kind == Kind::kName && !term.is_blank_name());
  }

  const SortKey& key() const { return key_; }
  // Unbound until it is known. Of its kind, the terms beyond it in storage order are worse.
  OwnedTerm value() const;
  void Set(Term value);

  // The rows that are not known to be worse.
  Selection Contenders(const Column& keys) const;
  // Blocks of a value index that hold only worse keys.
  BlockRange WorseBlocks(const ListReader& index) const;

 private:
  const SortKey key_;
  mutable std::mutex mutex_;
  OwnedTerm value_;
};

}  // namespace hopgraph
