#pragma once

#include <memory>
#include <vector>

#include "coordinator/coordinator.h"
#include "server/address.h"

namespace hopgraph {

// SERVICE and LOAD over HTTP and HTTPS, for the `allowed` hosts and no others.
std::unique_ptr<RemoteSources> MakeWebSources(std::vector<Address> allowed);

}  // namespace hopgraph
