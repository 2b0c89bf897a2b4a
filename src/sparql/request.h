// A parsed SPARQL request, as plain data. Nodes are kName terms.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "plan/relation.h"
#include "term/quads.h"

namespace hopgraph::sparql {

// The value of one of a query's outputs.
struct OutputColumn {
  uint32_t index = 0;
};
// A blank node that is new for each row.
struct FreshNode {
  uint32_t index = 0;
};
using TemplateTerm = std::variant<OwnedTerm, OutputColumn, FreshNode>;

// The statements to make of each row of a query.
struct Template {
  // Subject, predicate, object and graph. An unbound constant is the default graph.
  std::vector<std::array<TemplateTerm, 4>> quads;
  uint32_t fresh_nodes = 0;
};

struct Select {
  Query query;
  std::vector<std::string> names;  // Of the outputs.
};

// The query has no outputs and at most one row.
struct Ask {
  Query query;
};

struct Construct {
  Query query;
  Template statements;
  // False if no statement can be made twice.
  bool may_repeat = true;
};

// Describes `resources`, and each node among the query's outputs, from `graph`.
struct Describe {
  Query query;
  std::vector<OwnedTerm> resources;
  GraphScope graph;
};

// The operations of an update. An unbound graph is the default graph.

struct InsertData {
  Quads quads;
};

struct DeleteData {
  Quads quads;
};

struct Modify {
  Query where;
  Template erase;
  Template insert;
};

struct LoadDocument {
  std::string iri;
  OwnedTerm graph;
  bool silent = false;
};

// CLEAR or DROP of one named graph.
struct ClearGraph {
  OwnedTerm graph;
  bool drop = false;
  bool silent = false;
};

// CLEAR or DROP of DEFAULT, NAMED or ALL.
struct ClearGraphs {
  bool default_graph = false;
  bool named_graphs = false;
  bool drop = false;
};

struct CreateGraph {
  OwnedTerm graph;
  bool silent = false;
};

struct TransferGraph {
  enum class Type : uint8_t { kAdd, kCopy, kMove };

  Type type = Type::kAdd;
  OwnedTerm from;
  OwnedTerm to;
  bool silent = false;
};

using Operation = std::variant<InsertData, DeleteData, Modify, LoadDocument, ClearGraph,
                               ClearGraphs, CreateGraph, TransferGraph>;

struct Update {
  std::vector<Operation> operations;
};

using Request = std::variant<Select, Ask, Construct, Describe, Update>;

}  // namespace hopgraph::sparql
