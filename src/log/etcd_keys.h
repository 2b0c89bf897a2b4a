// What a cluster keeps in etcd.
#pragma once

#include <cstdint>
#include <string>

#include "base/status.h"

namespace hopgraph::etcd_keys {

// The position of the last record.
inline constexpr const char* kHead = "hopgraph/head";
// The sequencer's term: a random number, then its address.
inline constexpr const char* kSequencer = "hopgraph/sequencer";
// The position through which records are deleted, then that of the checkpoint.
inline constexpr const char* kTrimmed = "hopgraph/trimmed";

// Each holds a LogMember.
inline constexpr const char* kMembers = "hopgraph/members/";
inline constexpr const char* kMembersEnd = "hopgraph/members0";
// Each says that a node was dropped, so that no one needs its folder.
inline constexpr const char* kDropped = "hopgraph/dropped/";
inline constexpr const char* kDroppedEnd = "hopgraph/dropped0";
// While it exists, no node may use the log. It lists the nodes whose folders a recovery needs.
inline constexpr const char* kRecovering = "hopgraph/recovering";
// Each says that the recovery has had a node's folder.
inline constexpr const char* kRecovered = "hopgraph/recovered/";
inline constexpr const char* kRecoveredEnd = "hopgraph/recovered0";

// A random number that each recovery replaces.
inline constexpr const char* kLastRecovery = "hopgraph/last-recovery";

inline std::string Dropped(uint64_t token) { return fmt::format("{}{:016x}", kDropped, token); }
inline std::string Recovered(uint64_t token) { return fmt::format("{}{:016x}", kRecovered, token); }
inline std::string Member(uint64_t token) { return fmt::format("{}{:016x}", kMembers, token); }

inline std::string Record(uint64_t index) { return fmt::format("hopgraph/log/{:020}", index); }

inline std::string CheckpointPiece(uint64_t index, size_t piece) {
  return fmt::format("hopgraph/checkpoint/{:020}/{:06}", index, piece);
}

}  // namespace hopgraph::etcd_keys
