#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/rdf_reader.h"
#include "formats/record_reader.h"
#include "formats/table_header.h"

namespace hopgraph {

// Parses a document of lines or table rows a piece at a time, from any record on, while its end is
// still being written. A text is `final` if nothing will follow it.
class GrowingDocument {
 public:
  // Where a text starts.
  struct Place {
    uint64_t offset = 0;
    uint64_t line = 1;
  };

  // Some whole records.
  struct Piece {
    size_t bytes = 0;
    size_t records = 0;
    uint64_t lines = 0;
    std::vector<Quads> statements;
    // The bad records, as in ReadQuads. Unless those are skipped there is at most one, and the
    // piece ends before it.
    std::vector<Status> faults;
  };

  // The start of a document, through its first statement or bad record.
  struct Opening {
    size_t bytes = 0;  // Without the line's end.
    Place records;     // What follows any byte order mark and header.
  };

  // Whether the format's records can each be parsed without the others.
  static bool Suits(Format format);
  // Leaves out a last line that may still grow.
  static std::string_view WholeLinesOf(std::string_view text, bool final);

  GrowingDocument(ReadOptions options, bool skips_bad_records)
      : options_(std::move(options)), skips_bad_records_(skips_bad_records) {}

  // Must have given an opening before Parse. Gives none if `start` is still too short.
  StatusOr<std::optional<Opening>> Open(std::string_view start, bool final);
  // The first records of `text`, if any is whole. Equal labels and places give equal blank nodes
  // under one `blank_prefix`.
  Piece Parse(std::string_view text, Place place, bool final, size_t most_records,
              const std::string& blank_prefix);

 private:
  // Returns false if there is none yet.
  StatusOr<bool> ReadHeader(std::string_view lines, Place& records);
  // `at` itself if the record there is not whole.
  size_t EndOfRecord(std::string_view lines, size_t at, bool final);

  const ReadOptions options_;
  const bool skips_bad_records_;
  std::optional<TableHeader> header_;
  std::unique_ptr<RecordParser> parser_;
  std::vector<Cell> cells_;
};

}  // namespace hopgraph
