// What a fuzz target gives the driver, and what the targets share.
#pragma once

#include <functional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/request_context.h"
#include "base/status.h"
#include "term/column.h"

namespace hopgraph::fuzz {

using Texts = std::vector<std::string>;

struct Decoder {
  std::string name;
  // Runs it on any bytes, and returns whether it accepted them. Aborts if a property is broken.
  std::function<bool(std::string_view input)> check;
  Texts seeds;  // Each must be accepted.
};

// Each target defines this. The first byte of a fuzzer's input chooses among them.
std::vector<Decoder> Decoders();

using Where = std::source_location;

void Require(bool holds, std::string_view detail = {}, Where where = Where::current());
void RequireEqual(std::string_view a, std::string_view b, Where where = Where::current());
// Returns whether `status` is OK. If not, it must have this code.
bool Accepted(const Status& status, absl::StatusCode code, Where where = Where::current());
// The same for InvalidArgument, whose message must give a line and a column of `text`.
bool AcceptedText(const Status& status, std::string_view text, Where where = Where::current());

// For a binary format. `recode` decodes and encodes again, or fails with DataLoss. What it writes
// must come through it unchanged.
Decoder Codec(std::string name, std::function<StatusOr<std::string>(std::string_view)> recode,
              Texts seeds);

// The bytes that `encode(value, out)` appends.
template <class Value, class Encode>
std::string Encoded(Encode encode, const Value& value) {
  std::string out;
  encode(value, out);
  return out;
}

// Removes and returns the first line, for inputs that have several fields.
std::string_view TakeLine(std::string_view& text);

MemoryBudget& Budget();

// `path` starts at the root of the checkout.
std::string FileText(std::string_view path);
// The texts between each `open` and the next `close`, in the files of `folder`.
Texts Excerpts(std::string_view folder, std::string_view open, std::string_view close);

// Terms of every kind, ascending.
Column SampleTerms();
// Ascending nodes, `step` apart.
Column SampleNodes(size_t count, uint64_t step);

}  // namespace hopgraph::fuzz
