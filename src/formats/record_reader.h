// Reads the formats whose records, lines or table rows, can each be parsed without the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/chunk_reader.h"
#include "formats/quad_builder.h"
#include "formats/rdf_reader.h"

namespace hopgraph {

// What is wrong with a record, at an offset of its chunk.
struct Fault {
  size_t offset = 0;
  std::string cause;
};

struct Chunk {
  std::string_view text;
  uint64_t offset = 0;     // In the document.
  bool valid_utf8 = true;  // If not, each record must be checked.
};

// Each thread has one of its own.
class RecordParser {
 public:
  virtual ~RecordParser() = default;

  // Parses records from `at` until the chunk ends or `out` is full, and moves `at` past them. It
  // stops early after a bad record, which adds no statement.
  virtual std::optional<Fault> Parse(const Chunk& chunk, size_t& at, QuadBuilder& out) = 0;
};

struct TableHeader;

std::unique_ptr<RecordParser> MakeNQuadsParser(const ReadOptions& options);
// Both must outlive the result.
std::unique_ptr<RecordParser> MakeTableParser(const TableHeader& header,
                                              const ReadOptions& options);

// Parses the remaining chunks, the first of which starts at `first_line`, on all cores if the
// options allow it. Faults are reported in the document's order however the threads run.
Status ReadRecords(ChunkReader& chunks, uint64_t first_line, const ReadOptions& options,
                   const std::function<std::unique_ptr<RecordParser>()>& make_parser,
                   const EmitQuads& emit);

}  // namespace hopgraph
