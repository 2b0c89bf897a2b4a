#pragma once

#include <memory>
#include <string>

#include "cli/output.h"
#include "cli/table_writer.h"
#include "server/text.h"

namespace hopgraph {

// Writes a result to `output`, which must outlive it, as a --format option asks.
inline StatusOr<std::unique_ptr<ResultSink>> SinkOfFormat(const std::string& name, Output& output) {
  const auto write = [&output](std::string_view text) { return output.Write(text); };
  if (EqualsIgnoringCase(name, "table")) return MakeTableWriter(write);
  if (EqualsIgnoringCase(name, "csv")) return MakeResultWriter(Format::kSpreadsheetCsv, write);
  const std::optional<Format> format = FormatOfName(name);
  if (!format) return InvalidArgument("--format: '{}' is not a format", name);
  return MakeResultWriter(*format, write);
}

}  // namespace hopgraph
