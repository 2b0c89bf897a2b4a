// The answering side of proto/internode.proto.
#pragma once

#include <memory>

#include "cluster/storage_node.h"

namespace grpc {
class Service;
}

namespace hopgraph {

// Both arguments must outlive the result.
std::unique_ptr<grpc::Service> MakeStorageService(StorageNode& node, MemoryBudget& budget);

}  // namespace hopgraph
