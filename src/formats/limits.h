// What the readers refuse, far above real use.
#pragma once

#include <cstddef>

#include "base/status.h"

namespace hopgraph {

// The most bytes that one line, table row or term may take.
inline constexpr size_t kMaxRecordBytes = size_t{64} << 20;
// The most bytes of a base IRI or namespace, each use of which copies it.
inline constexpr size_t kMaxNamespaceBytes = 8 << 10;
// How deep blank nodes, collections and XML elements may nest.
inline constexpr size_t kMaxNesting = 512;

inline Status RecordTooLong() {
  return InvalidArgument("a line, row or term is longer than the limit of {} MiB",
                         kMaxRecordBytes >> 20);
}

inline Status NamespaceTooLong() {
  return InvalidArgument("a base IRI or namespace is longer than the limit of {} KiB",
                         kMaxNamespaceBytes >> 10);
}

inline Status NestingTooDeep() {
  return InvalidArgument("nesting is deeper than the limit of {}", kMaxNesting);
}

}  // namespace hopgraph
