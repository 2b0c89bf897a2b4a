#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "term/column.h"

namespace hopgraph {

// Posting lists, unflattened: list i belongs to keys[i] and holds the entries in
// [offsets[i], offsets[i + 1]). Keys ascend strictly in storage order, as do the (target, extra)
// pairs of a list. No list is empty.
struct ListBatch {
  Column keys;
  Buffer<uint32_t> offsets = {0};
  Column targets;
  Column extras;  // The third position of a quad; empty where entries are pairs.
};

}  // namespace hopgraph
