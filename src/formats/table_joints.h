#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/status.h"

namespace hopgraph {

struct TableLayout;

// Whether the node and edge tables of one load meet. They do so only where they agree on a node's
// type, which people.csv and an edge table of Person.id, or of untyped ids, do not.
class TableJoints {
 public:
  void Add(std::string_view document_name, const TableLayout& layout);

  // If some edges join a type that no node table has while no edge joins the type of some node
  // table, says so: as an error if no edge meets any node table, and else as the result.
  StatusOr<std::string> Doubt() const;

 private:
  // From the start of the nodes' IRIs to the first file that has them.
  using FilesByStart = std::map<std::string, std::string>;

  FilesByStart nodes_;
  FilesByStart ends_;
};

}  // namespace hopgraph
