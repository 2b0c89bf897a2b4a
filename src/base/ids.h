// The identifiers that every layer shares.
#pragma once

#include <cstdint>

namespace hopgraph {

// A graph node. Predicates and graph names are nodes too. No node has the id 0.
using NodeId = uint64_t;
// The position of a commit in the one order of commits. Below 2^53; 0 is the empty store.
using Timestamp = uint64_t;
// A storage process, numbered from 1 in the order of joining.
using ServerId = uint32_t;
// An isolated graph within a store.
using Namespace = uint32_t;

inline constexpr Namespace kDefaultNamespace = 0;

// Ids below kFirstNodeId belong to the system and have no name.
inline constexpr NodeId kFirstNodeId = 16;
// The default graph holds (graph, kGraphRegistry, true) for each named graph, empty ones too.
inline constexpr NodeId kGraphRegistry = 1;

}  // namespace hopgraph
