// A pipeline on the wire, between processes of one release. Never stored.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "plan/pipeline.h"

namespace hopgraph {

std::string EncodePipeline(const Pipeline& pipeline);
StatusOr<Pipeline> DecodePipeline(std::string_view bytes);

}  // namespace hopgraph
