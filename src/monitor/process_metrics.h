#pragma once

#include <filesystem>

#include "base/memory_budget.h"
#include "monitor/scrape.h"

namespace hopgraph {

// What every server has: its memory, caches, processor time and descriptors.
void CollectProcess(const MemoryBudget& budget, Scrape& scrape);

// What one has that keeps a store in the folder `data`.
void CollectStore(const std::filesystem::path& data, Scrape& scrape);

}  // namespace hopgraph
