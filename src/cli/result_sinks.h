#pragma once

#include <memory>
#include <string>

#include "base/text.h"
#include "cli/output.h"
#include "cli/table_writer.h"

namespace hopgraph {

inline Status CheckFormatName(std::string_view name) {
  if (EqualsIgnoringCase(name, "table") || FormatOfName(name)) return OkStatus();
  return InvalidArgument("'{}' is not a format", name);
}

// Writes a result as a --format option asks.
inline StatusOr<std::unique_ptr<ResultSink>> SinkOfFormat(const std::string& name,
                                                          const TextTable::Write& write,
                                                          const TableStyle& style = {}) {
  HG_RETURN_IF_ERROR(WithContext(CheckFormatName(name), "--format"));
  if (EqualsIgnoringCase(name, "table")) return MakeTableWriter(write, style);
  const bool is_csv = EqualsIgnoringCase(name, "csv");
  return MakeResultWriter(is_csv ? Format::kSpreadsheetCsv : *FormatOfName(name), write);
}

// `output` must outlive the result.
inline StatusOr<std::unique_ptr<ResultSink>> SinkOfFormat(const std::string& name, Output& output) {
  return SinkOfFormat(name, std::bind_front(&Output::Write, &output));
}

}  // namespace hopgraph
