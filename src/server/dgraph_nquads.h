#pragma once

#include <span>

#include "base/status.h"
#include "dql/parser.h"

namespace api {
class NQuad;
}  // namespace api

namespace hopgraph {

// Appends statements that came as Protobuf messages.
Status ReadNQuads(std::span<const api::NQuad* const> nquads, dql::Action action, dql::Edges& edges);

}  // namespace hopgraph
