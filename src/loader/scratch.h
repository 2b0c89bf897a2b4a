// Records that a load keeps in scratch files.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/scratch_file.h"
#include "base/status.h"

namespace hopgraph::loader {

// A sequence of records, in pieces that each hold whole records.
struct Spill {
  std::shared_ptr<ScratchFile> file;
  std::vector<Extent> pieces;
};

class SpillWriter {
 public:
  SpillWriter(std::shared_ptr<ScratchFile> file, size_t piece_bytes)
      : spill_{std::move(file)}, piece_bytes_(piece_bytes) {}

  // A record is appended to out(), then ended.
  std::string& out() { return piece_; }
  Status EndRecord() { return piece_.size() < piece_bytes_ ? OkStatus() : Flush(); }
  // Returns the records so far, and starts anew.
  StatusOr<Spill> Finish();

 private:
  Status Flush();

  Spill spill_;
  size_t piece_bytes_;
  std::string piece_;
};

class SpillReader {
 public:
  // `spill` must outlive the reader.
  explicit SpillReader(const Spill& spill) : spill_(spill) {}
  SpillReader(const SpillReader&) = delete;
  SpillReader& operator=(const SpillReader&) = delete;

  // Returns whether in() has another record, which ends the life of the one before.
  StatusOr<bool> Next() { return in_.rest().empty() ? NextPiece() : true; }
  ByteReader& in() { return in_; }

 private:
  StatusOr<bool> NextPiece();

  const Spill& spill_;
  size_t next_piece_ = 0;
  std::string piece_;
  ByteReader in_{{}};
};

// Calls `read`, which takes a ByteReader& and returns a Status, to consume each record.
template <class Read>
Status ForEachRecord(const Spill& spill, Read read) {
  SpillReader reader(spill);
  while (true) {
    HG_ASSIGN_OR_RETURN(const bool more, reader.Next());
    if (!more) return OkStatus();
    HG_RETURN_IF_ERROR(read(reader.in()));
  }
}

}  // namespace hopgraph::loader
