// Hides tablets below every operator, in this process or at the other end of a hop.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "exec/environment.h"

namespace hopgraph {

// Shows only the `readable` predicates, which ascend. The others read as if they had no statements.
// `view` must outlive the result.
std::unique_ptr<StoreView> RestrictView(const StoreView& view, std::vector<NodeId> readable);

// Makes the other end of `call` restrict its view. Nothing may have been written yet.
std::unique_ptr<HopCall> RestrictHop(std::unique_ptr<HopCall> call,
                                     std::span<const NodeId> readable);
// Takes what RestrictHop has put before a hop's first message. Null if there is nothing.
std::unique_ptr<StoreView> TakeRestriction(ByteReader& message, const StoreView& view);

}  // namespace hopgraph
