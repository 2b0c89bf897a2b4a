#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hopgraph {

class TableJoints;

enum class TableKind : uint8_t { kNodes, kEdges };

// How a CSV or TSV table becomes statements; see docs/formats.md. What is left empty comes from
// the table's header or from ReadOptions::document_name, and is an error where they leave doubt.
struct TableOptions {
  // Starts every IRI that is made of a name: nodes, types and predicates.
  std::string iri_prefix = "urn:data:";
  std::optional<TableKind> kind;
  // The type of a node table's rows, and of both ends of an edge table's, such as "Person".
  std::string node_type;
  // The types of an edge's two ends, where they differ.
  std::string source_type;
  std::string target_type;
  // A name or an absolute IRI. Giving it implies an edge table.
  std::string edge_predicate;
  // A space stands for any run of spaces and tabs.
  std::optional<char> separator;
  // The header of a table that has none.
  std::vector<std::string> columns;
  // By column name: string, integer, decimal, double, boolean, date or datetime.
  std::map<std::string, std::string> column_types;
  // If set, it is told of the table.
  TableJoints* joints = nullptr;
};

}  // namespace hopgraph
