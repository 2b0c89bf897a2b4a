#pragma once

#include <cstdint>

namespace hopgraph {

// Never 0. For incarnations and other identities that must not collide.
uint64_t RandomToken();

}  // namespace hopgraph
