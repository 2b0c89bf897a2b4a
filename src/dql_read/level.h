// A block's result before it is text: levels of distinct nodes, linked by lists.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "dql/query.h"
#include "dql_read/groups.h"
#include "dql_read/lists.h"

namespace hopgraph::dql {

// What one field, or one predicate of an expand(), gives for each node of a level.
struct Output {
  enum class Type : uint8_t {
    kUid,
    kValues,  // Literals.
    kEdges,   // Nodes of `child`, and for an open predicate literals too.
    kGroups,
  };

  Type type = Type::kValues;
  const Field* field = nullptr;
  Attribute attribute;  // If it reads one.
  std::string key;      // In the reply.
  bool array = false;
  Lists lists;                 // One for each node of the level.
  Buffer<uint32_t> rows;       // For each entry of kEdges, its row in `child`, or kNoRow.
  Selection without_password;  // Of checkpwd: rows that show false, yet fail @cascade.
  Level* child = nullptr;
  Groups groups;

  bool all_languages() const {
    return !attribute.languages.empty() && attribute.languages[0] == "*";
  }
};

struct Level {
  size_t number = 0;     // Counts the levels of the query from 0.
  Buffer<NodeId> nodes;  // Ascending and distinct.
  std::vector<Output> outputs;
  std::vector<const Field*> counts;  // Its count(uid) fields.
  // Null at the root and under @recurse. The edges from `parent` are its output number `via`.
  const Level* parent = nullptr;
  size_t via = 0;
};

// Keeps levels at fixed addresses.
using Levels = std::deque<Level>;

// As a query writes it, such as "~friend" or "name@en:.".
std::string NameOf(const Attribute& attribute);
// The name under which a reply gives the field.
std::string KeyOf(const Field& field);

// Whether the reply has the block under its name.
inline bool IsShown(const Field& block) { return !block.shortest && block.alias != "var"; }
inline bool IsFiltered(const Field& field) { return field.filter || field.facet_filter; }
// An order counts, as one by a variable leaves out the nodes that lack it.
inline bool IsPaged(const Field& field) {
  return field.first || field.offset != 0 || field.after || field.random || !field.order.empty();
}

}  // namespace hopgraph::dql
