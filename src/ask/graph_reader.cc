#include "ask/graph_reader.h"

#include <mutex>

#include "coordinator/reader.h"
#include "sparql/parser.h"

namespace hopgraph::ask {

// Returns the number of columns.
StatusOr<size_t> GraphReader::Run(std::string_view select, const sparql::Parameters& parameters,
                                  absl::FunctionRef<Status(Columns, size_t)> consume) {
  Reservation memory(context_.budget());
  const sparql::ParseOptions options{.allow = sparql::Allow::kQuery,
                                     .parameters = parameters.empty() ? nullptr : &parameters};
  HG_ASSIGN_OR_RETURN(const sparql::Request parsed,
                      sparql::Parse(context_, select, options, memory));
  const Query& query = std::get<sparql::Select>(parsed).query;
  std::mutex turn;
  HG_RETURN_IF_ERROR(Reader(context_, snapshot_, {}).Run(query, [&](Columns columns, size_t rows) {
    const std::lock_guard lock(turn);
    return consume(columns, rows);
  }));
  return query.outputs.size();
}

Status GraphReader::Stream(std::string_view select, const sparql::Parameters& parameters,
                           absl::FunctionRef<Status(Columns, size_t)> consume) {
  return Run(select, parameters, consume).status();
}

StatusOr<std::vector<Column>> GraphReader::Table(std::string_view select,
                                                 const sparql::Parameters& parameters) {
  std::vector<Column> table;
  const size_t held = memory_.bytes();
  const auto append = [&](Columns columns, size_t /*rows*/) {
    table.resize(columns.size());
    size_t bytes = held;
    for (size_t i = 0; i < columns.size(); ++i) {
      table[i].AppendCopies(*columns[i]);
      bytes += table[i].bytes();
    }
    return memory_.Resize(bytes);
  };
  HG_ASSIGN_OR_RETURN(const size_t width, Run(select, parameters, append));
  table.resize(width);
  return table;
}

StatusOr<uint64_t> GraphReader::CountDistinct(std::string_view variable, std::string_view pattern) {
  HG_ASSIGN_OR_RETURN(const auto table,
                      Table(fmt::format("SELECT (COUNT(*) AS ?n) {{ SELECT DISTINCT {} {{ {} }} }}",
                                        variable, pattern)));
  return CountIn(table[0][0]);
}

StatusOr<Column> GraphReader::Named(const Column& terms) {
  return snapshot_.names().ToNames(context_, terms);
}

}  // namespace hopgraph::ask
