#pragma once

#include "cli/commands.h"
#include "formats/rdf_reader.h"

namespace hopgraph {

// `hopgraph load --follow`, of the command's one file. It succeeds only at the end of a stream.
Status FollowFeed(const LoadCommand& command, const ReadOptions& reading);

}  // namespace hopgraph
