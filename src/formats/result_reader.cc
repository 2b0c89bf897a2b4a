#include "formats/result_reader.h"

#include <absl/container/flat_hash_map.h>
#include <simdjson.h>

#include "formats/lexical.h"
#include "term/iri.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

using simdjson::SUCCESS;
using simdjson::dom::element;

class TermReader {
 public:
  StatusOr<Term> Read(element term, TextArena& arena) {
    std::string_view type;
    std::string_view value;
    if (term["type"].get(type) != SUCCESS || term["value"].get(value) != SUCCESS) {
      return InvalidArgument(R"(a term needs the strings "type" and "value")");
    }
    if (type == "uri") {
      HG_RETURN_IF_ERROR(CheckIri(value));
      return arena.Make(Kind::kName, value);
    }
    if (type == "bnode") {
      // Labels are numbered, as they may be any text.
      const size_t number = blank_numbers_.try_emplace(value, blank_numbers_.size()).first->second;
      return arena.Make(Kind::kName, fmt::format("{}{}", blank_prefix_, number));
    }
    // Virtuoso still writes the draft's "typed-literal".
    if (type != "literal" && type != "typed-literal") {
      return InvalidArgument("unknown type of term \"{}\"", type);
    }
    if (std::string_view tag; term["xml:lang"].get(tag) == SUCCESS && !tag.empty()) {
      if (!IsLanguageTag(tag)) return InvalidArgument("\"{}\" is not a language tag", tag);
      return arena.Make(Kind::kLangString, value, tag);
    }
    std::string_view datatype;
    if (term["datatype"].get(datatype) == SUCCESS) HG_RETURN_IF_ERROR(CheckIri(datatype));
    return MakeLiteral(value, datatype, arena);
  }

 private:
  const std::string blank_prefix_ = FreshBlankPrefix();
  absl::flat_hash_map<std::string_view, size_t> blank_numbers_;
};

}  // namespace

StatusOr<ResultTable> ReadJsonResults(std::string_view json) {
  simdjson::dom::parser parser;
  element root;
  if (const auto error = parser.parse(json.data(), json.size()).get(root); error != SUCCESS) {
    return InvalidArgument("the results are not JSON: {}", simdjson::error_message(error));
  }
  simdjson::dom::array variables;
  simdjson::dom::array rows;
  if (root["head"]["vars"].get(variables) != SUCCESS ||
      root["results"]["bindings"].get(rows) != SUCCESS) {
    return InvalidArgument("the results lack the array head.vars or results.bindings");
  }

  ResultTable table;
  absl::flat_hash_map<std::string_view, size_t> column_of;
  for (const element variable : variables) {
    std::string_view name;
    if (variable.get(name) != SUCCESS) return InvalidArgument("head.vars must hold strings");
    if (column_of.try_emplace(name, column_of.size()).second) table.variables.emplace_back(name);
  }
  table.columns.resize(table.variables.size());

  TermReader terms;
  const auto read_row = [&](element row) -> Status {
    simdjson::dom::object bindings;
    if (row.get(bindings) != SUCCESS) return InvalidArgument("expected an object");
    for (const auto [name, value] : bindings) {
      const auto found = column_of.find(name);
      if (found == column_of.end()) return InvalidArgument("?{} is not in head.vars", name);
      Column& column = table.columns[found->second];
      if (column.size() == table.rows) return InvalidArgument("?{} is bound twice", name);
      HG_ASSIGN_OR_RETURN(const Term term, terms.Read(value, column.arena()));
      column.Append(term);
    }
    for (Column& column : table.columns) {
      if (column.size() < table.rows) column.Append({});
    }
    return OkStatus();
  };
  for (const element row : rows) {
    ++table.rows;
    if (const Status status = read_row(row); !status.ok()) {
      return WithContext(status, fmt::format("row {} of the results", table.rows));
    }
  }
  return table;
}

}  // namespace hopgraph
