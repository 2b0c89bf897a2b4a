#pragma once

#include <string>
#include <string_view>

namespace hopgraph {

// The end of the help of a command such as "cluster move". Empty if it has none.
std::string ExamplesOf(std::string_view command);

}  // namespace hopgraph
