// The record format that both logs share. docs/cluster.md gives the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/status.h"

namespace hopgraph {

// The place just after a record.
struct LogPosition {
  uint64_t incarnation = 0;  // Random, and different for every log. 0 before one is known.
  uint64_t index = 0;        // Records count from 1.
  uint64_t hash = 0;         // Of that record, and through it of all before.
  uint64_t bytes = 0;        // Of all records so far.

  friend bool operator==(const LogPosition&, const LogPosition&) = default;
};

std::string EncodePosition(const LogPosition& position);
LogPosition DecodePosition(ByteReader& in);

struct Record {
  static constexpr uint8_t kStartsGroup = 1;
  static constexpr uint8_t kEndsGroup = 2;
  static constexpr uint8_t kCompressed = 4;  // The group's payloads together are one zstd frame.
  static constexpr size_t kHeaderBytes = 40;
  static constexpr size_t kIncarnationOffset = 8;

  uint64_t hash;
  uint64_t incarnation;
  uint64_t index;
  uint64_t previous_hash;
  uint8_t version;
  uint8_t flags;
  std::string_view payload;

  size_t size() const { return kHeaderBytes + payload.size(); }
};

// Returns the record that follows `tail`, and moves `tail` past it.
std::string MakeRecord(LogPosition& tail, uint8_t flags, std::string_view payload);
// The record at the start of `bytes`, if a whole one with a right checksum is there.
std::optional<Record> ParseRecord(std::string_view bytes);
// Moves `tail` past `record`. Fails with DataLoss if that does not follow it, and with
// FailedPrecondition if a newer release wrote it.
Status Advance(LogPosition& tail, const Record& record);

}  // namespace hopgraph
