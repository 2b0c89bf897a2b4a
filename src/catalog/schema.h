// The rules that bind the predicates of the default graph, in both languages. A predicate that has
// no entry here is open: it takes any terms, and DQL shows it as a list.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "index/tokenizer.h"
#include "term/value_type.h"

namespace hopgraph {

struct IndexSchema {
  Tokenizer tokenizer = Tokenizer::kExact;
  // Such as {"metric", "cosine"} of an hnsw index.
  std::vector<std::pair<std::string, std::string>> options;
  // Set by the catalog once the tablet's owner has built it. No result depends on this.
  bool ready = false;

  friend bool operator==(const IndexSchema&, const IndexSchema&) = default;
};

struct PredicateSchema {
  std::string name;  // As DQL writes it.
  NodeId id = 0;     // The node of IriOfPredicate(name).
  ValueType type = ValueType::kDefault;
  bool list = false;
  bool inferred = false;  // From its first mutation, not declared.
  std::vector<IndexSchema> indexes;
  bool reverse = false;
  bool count = false;
  bool upsert = false;
  bool unique = false;
  bool language = false;
  bool no_conflict = false;
  // Set by the catalog if the tablet may hold terms that were written under another type, or none.
  // Readers must then Convert what they read, and skip what does not convert.
  bool needs_conversion = false;

  // Null if there is none.
  const IndexSchema* Index(Tokenizer tokenizer) const {
    for (const IndexSchema& index : indexes) {
      if (index.tokenizer == tokenizer) return &index;
    }
    return nullptr;
  }
  friend bool operator==(const PredicateSchema&, const PredicateSchema&) = default;
};

// What `type Person { ... }` declares. A reverse field begins with "~".
struct TypeSchema {
  std::string name;
  std::vector<std::string> fields;

  friend bool operator==(const TypeSchema&, const TypeSchema&) = default;
};

// Takes effect in the order of its members.
struct SchemaChange {
  bool drop_all = false;
  std::vector<std::string> dropped_predicates;
  std::vector<std::string> dropped_types;
  std::vector<PredicateSchema> predicates;  // Each replaces any entry of its name.
  std::vector<TypeSchema> types;
};

// The predicate that holds a node's types. Its schema is `[string] @index(exact)` from the moment
// that DQL first writes to a namespace or alters it.
inline constexpr std::string_view kTypePredicate = "dgraph.type";

// The schema of one namespace at one epoch. Immutable; results live as long as it does.
class SchemaView {
 public:
  virtual ~SchemaView() = default;

  virtual uint64_t epoch() const = 0;
  // True if no predicate has an entry.
  virtual bool empty() const = 0;
  // These three return null if there is none.
  virtual const PredicateSchema* Find(std::string_view name) const = 0;
  virtual const PredicateSchema* Find(NodeId predicate) const = 0;
  virtual const TypeSchema* FindType(std::string_view name) const = 0;
  // Both ascend by name.
  virtual std::vector<const PredicateSchema*> Predicates() const = 0;
  virtual std::vector<const TypeSchema*> Types() const = 0;
};

}  // namespace hopgraph
