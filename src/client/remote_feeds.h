#pragma once

#include <functional>
#include <string>

#include "client/remote.h"
#include "coordinator/feeds.h"

namespace hopgraph {

// As AdvanceFeed.
using FeedCall = std::function<StatusOr<std::string>(RequestContext&, const FeedBatch&)>;

FeedCall MakeRemoteFeedCall(const Remote& remote);

}  // namespace hopgraph
