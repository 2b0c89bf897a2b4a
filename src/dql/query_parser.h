#pragma once

#include <map>
#include <string>
#include <vector>

#include "dql/query_input.h"

namespace hopgraph::dql {

// Gathers the queries and fragments of one request. Errors are left in the input.
class QueryReader {
 public:
  QueryReader(QueryInput& in, const Parameters& parameters) : in_(in), parameters_(parameters) {}

  // One of `{...}`, `query name(...) {...}`, `schema {...}` and `fragment name {...}`.
  void ReadDefinition();
  // Puts each fragment in the places that name it.
  Document Finish() &&;

 private:
  struct Fragment {
    std::vector<Field> fields;
    size_t bytes = 0;
    bool expanding = false;
  };

  void ReadBlocks();
  void ReadBlock();
  void ReadSchemaQuery();
  void ReadFragment();
  void ReadFields(std::vector<Field>& fields);
  void ReadField(Field& field);
  // Reads `variable as` and `alias:`, and returns the name after them.
  std::string ReadLabels(Field& field, bool& bracketed);
  // Reads the call of `name`, at its "(". False if DQL has no such field.
  bool ReadCall(std::string_view name, Field& field);
  void ReadCount(Field& field);
  void ReadExpand(Field& field);
  void ReadBody(Field& field);
  void Expand(std::vector<Field> fields, std::vector<Field>& out, size_t depth);

  QueryInput& in_;
  const Parameters& parameters_;
  Document document_;
  std::map<std::string, Fragment, std::less<>> fragments_;
  bool has_spreads_ = false;
};

}  // namespace hopgraph::dql
