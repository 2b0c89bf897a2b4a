// What the columns of a node or edge table mean, worked out from its header, name and options.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/table_options.h"
#include "formats/table_values.h"

namespace hopgraph {

struct TableLayout {
  // A column of node ids.
  struct Key {
    size_t column = 0;
    std::string iri_start;
    CellType type = CellType::kInferred;
  };
  struct Property {
    size_t column = 0;
    std::string predicate;
    CellType type = CellType::kInferred;
    bool is_list = false;  // Of values between semicolons.
  };

  std::vector<std::string> header;
  Key subject;
  std::optional<Key> object;  // Only in an edge table.
  // The class of each node, which may be empty, or the predicate of each edge.
  std::string type_iri;
  // Columns that name a node's classes, or the one that names an edge's predicate.
  std::vector<size_t> type_columns;
  std::vector<Property> properties;
};

// Fails with InvalidArgument, saying what to give, where the table leaves doubt.
StatusOr<TableLayout> PlanTable(std::vector<std::string> header, std::string_view file_name,
                                const TableOptions& options);
// For a list of edges between nodes that have no type.
StatusOr<TableLayout> PlanEdgeList(std::vector<std::string> header, const TableOptions& options);

// Appends a name or an id as one segment of an IRI, percent-encoding what would break it.
void AppendIriSegment(std::string_view name, std::string& iri);

}  // namespace hopgraph
