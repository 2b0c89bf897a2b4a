#include "base/random_token.h"

#include <random>

namespace hopgraph {

uint64_t RandomToken() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>(1)(device);
}

}  // namespace hopgraph
