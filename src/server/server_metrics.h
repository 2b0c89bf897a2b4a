// The metrics that are read from a server's parts when they are asked for.
#pragma once

#include <cstdint>

#include "monitor/scrape.h"

namespace hopgraph {

class Cluster;
class Gate;

// Of `serve` or a coordinator. A coordinator asks each storage node once.
void CollectServer(Gate& gate, Cluster& cluster, Scrape& scrape);

void CollectStorageNode(uint64_t log_capacity, Scrape& scrape);

}  // namespace hopgraph
