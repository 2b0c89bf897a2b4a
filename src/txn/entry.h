// What the log says. A group of the log is a run of entries.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <span>
#include <vector>
#include "base/bytes.h"
#include "base/ids.h"

namespace hopgraph {

// Names a set of staged writes. Random, so that no two sequencers choose alike.
using StageId = uint64_t;

// A commit with a body this large takes long to append and apply. Like a load, it is shown by no
// follower until another group follows it, so that the sequencer's readers need not wait for it.
inline constexpr size_t kLargeCommitBytes = 64 << 10;

struct LogEntry {
  // The numbers are stored on disk.
  enum class Type : uint8_t {
    //                     number      body
    kFence = 1,          //                                   A new sequencer; drops all stages.
    kCatalog = 2,        //            catalog changes        Servers, tablets and schema.
    kBind = 3,           // first id   a column of names
    kCommit = 4,         // timestamp  a write set
    kStagePart = 5,      // its place  a write set
    kCommitStaged = 6,   // timestamp  the clears of all parts
    kDiscardStaged = 7,  //
    kTick = 8,           // timestamp                         A timestamp without a commit.
    kLeaseUids = 9,      //            a UidState
    kSetIndexes = 10,    // timestamp  predicates             Their token indexes have changed.
    kFreeze = 11,        // timestamp  predicates             The stage sends tables for them.
    kIngest = 12,        // timestamp  predicates             Follows that stage's kCommitStaged.
    kHorizon = 13,       // timestamp                         Older snapshots have expired.
  };

  Type type;
  Namespace space = 0;
  StageId stage = 0;  // Or, of a kCommit, the interactive transaction if there is one.
  uint64_t number = 0;
  std::string_view body;
};

inline void EncodeEntry(const LogEntry& entry, std::string& out) {
  out.push_back(static_cast<char>(entry.type));
  PutVarint(out, entry.space);
  PutVarint(out, entry.stage);
  PutVarint(out, entry.number);
  PutSized(out, entry.body);
}

inline void AddCatalogChanges(std::string_view changes, std::string& out) {
  if (!changes.empty()) EncodeEntry({.type = LogEntry::Type::kCatalog, .body = changes}, out);
}

inline std::string EncodePredicates(std::span<const NodeId> predicates) {
  std::string out;
  for (const NodeId predicate : predicates) PutVarint(out, predicate);
  return out;
}

inline std::vector<NodeId> DecodePredicates(std::string_view bytes) {
  std::vector<NodeId> predicates;
  for (ByteReader in(bytes); !in.rest().empty();) predicates.push_back(in.Varint());
  return predicates;
}

inline LogEntry DecodeEntry(ByteReader& in) {
  return {static_cast<LogEntry::Type>(in.Byte()), static_cast<Namespace>(in.Varint()), in.Varint(),
          in.Varint(), in.Sized()};
}

}  // namespace hopgraph
