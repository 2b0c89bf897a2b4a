// One piece of a Dgraph file, which is parsed without the others.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dql/mutation.h"
#include "formats/text_position.h"
#include "loader/dgraph_files.h"

namespace hopgraph::loader {

struct PlacedFault {
  TextPosition position;
  std::string cause;
};

// Finds the top-level objects of a JSON file, which stand in arrays or one after another.
class JsonRecords {
 public:
  // A ChunkReader::FindCut.
  static size_t FindCut(std::string_view text);

  // Lists the objects of the file's next chunk, and returns what is wrong between them, if
  // anything. After a fault the file cannot be read on.
  std::optional<PlacedFault> Split(std::string_view text, TextPosition start, bool last,
                                   std::vector<std::string_view>& objects);

 private:
  enum class State : uint8_t { kOutside, kAfterBracket, kAfterObject, kAfterComma };

  // False if `c`, which begins an object or stands between them, may not come next.
  bool Take(char c);

  State state_ = State::kOutside;
};

class DgraphChunk {
 public:
  // `objects` are the records of a JSON chunk. Those that have no uid take numbers from
  // `first_blank` on, fewer than the text has bytes.
  DgraphChunk(DgraphFormat format, std::string_view text, TextPosition start,
              std::vector<std::string_view> objects, uint64_t first_blank)
      : format_(format),
        text_(text),
        start_(start),
        objects_(std::move(objects)),
        first_blank_(first_blank) {}

  // The statements of the good records. Without `go_on`, only of those before the first bad one.
  dql::Edges Parse(bool go_on, std::vector<PlacedFault>& faults);
  // Where the record of a row of the parsed edges begins.
  TextPosition PlaceOf(const dql::Edges& edges, size_t row);

 private:
  Status ParseText(std::string_view text, uint64_t& next_blank, dql::Edges& edges) const;
  dql::Edges ParseEachRecord(bool go_on, std::vector<PlacedFault>& faults);

  const DgraphFormat format_;
  const std::string_view text_;
  const TextPosition start_;
  const std::vector<std::string_view> objects_;
  const uint64_t first_blank_;
  std::vector<TextPosition> places_;  // By row, once records have been parsed one by one.
};

}  // namespace hopgraph::loader
