#pragma once

#include <string>

#include "ask/ask.h"
#include "client/remote.h"

namespace hopgraph {

// Returns the server's ask::JsonReport or ask::TextReport.
StatusOr<std::string> AskRemote(RequestContext& context, const Remote& remote,
                                const ask::Question& question, bool as_text);

}  // namespace hopgraph
