#pragma once

#include <cstdint>

#include "base/ids.h"

namespace hopgraph {

// An interactive transaction: Dgraph's start_ts. Never 0, below 2^53, never given out twice. It is
// the timestamp of its snapshot and then a serial number, so a snapshot needs no state to go on.
using TransactionId = uint64_t;

inline constexpr int kTransactionSerialBits = 12;

// A commit's timestamp on the scale of the ids: Dgraph's commit_ts.
constexpr uint64_t PublicTimestamp(Timestamp at) { return at << kTransactionSerialBits; }
// An id with the serial number 0 only names a snapshot. Anyone may give it out, and it cannot
// write.
constexpr bool OnlyReads(TransactionId id) { return id % (1 << kTransactionSerialBits) == 0; }
constexpr Timestamp SnapshotOf(TransactionId id) { return id >> kTransactionSerialBits; }

}  // namespace hopgraph
