// Findings as programs and people read them.
#pragma once

#include <string>

#include "ask/ask.h"

namespace hopgraph::ask {

// As docs/ask.md has it, on one line.
std::string JsonReport(const Findings& findings);

// Holds stored text as it is, so it is not fit for a terminal yet.
std::string TextReport(const Findings& findings);

}  // namespace hopgraph::ask
