// What a storage node answers to each call of proto/internode.proto.
#pragma once

#include <memory>

#include "cluster/line_service.h"
#include "cluster/storage_node.h"

namespace hopgraph {

// `node` must outlive the result.
std::unique_ptr<CallHandler> MakeStorageService(StorageNode& node, MemoryBudget& budget);

}  // namespace hopgraph
