#pragma once

#include <cstdint>
#include <string_view>

#include "base/status.h"
#include "shell/splitter.h"

namespace hopgraph::shell {

// If `error` names a line and a column of the entry, which was sent after `lines_before` others,
// gives them as those of the input, and adds that line with a caret. Any other error stays as it
// is.
Status WithCaret(const Status& error, const Entry& entry, uint64_t lines_before = 0);

// True if the message starts with a line.
bool NamesLine(const Status& error);

}  // namespace hopgraph::shell
