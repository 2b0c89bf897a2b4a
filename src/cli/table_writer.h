#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "formats/result_writer.h"

namespace hopgraph {

// Returns a sink that prints an aligned table for people, with terms as Turtle writes them, whole
// and printable. The first rows set the widths and the rest stream, widening a column if need be.
std::unique_ptr<ResultSink> MakeTableWriter(std::function<Status(std::string_view)> write);

}  // namespace hopgraph
