#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "cli/text_table.h"
#include "formats/result_writer.h"

namespace hopgraph {

struct TableStyle {
  TextLayout layout;
  // If set, it spells each IRI, in place of <IRI>.
  std::function<std::string(std::string_view)> abbreviate;
};

// Returns a sink that prints an aligned table for people, with terms as Turtle writes them, whole
// and printable.
std::unique_ptr<ResultSink> MakeTableWriter(TextTable::Write write, const TableStyle& style = {});

}  // namespace hopgraph
