// What describes a load of Dgraph's files, at both ends of a connection.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace hopgraph {

enum class DgraphFormat : bool { kRdf, kJson };

// Begins a comment of a schema file, before the name of a predicate that is to be loaded as open.
// The file declares it only for Dgraph's sake.
inline constexpr std::string_view kOpenPredicateComment = "# hopgraph:open ";

struct DgraphLoadOptions {
  std::string schema;       // The text of a schema file; may be empty.
  std::string schema_name;  // For errors.
  bool new_uids = false;    // Reads each uid as the label of a blank node.
};

struct DgraphDocument {
  std::string name;  // Starts every error.
  DgraphFormat format = DgraphFormat::kRdf;
  // As in ReadOptions. In JSON it is told of a bad top-level object, or of one bad value.
  std::function<Status(const Status& problem)> on_bad_line;
};

}  // namespace hopgraph
