// Reading whole documents, for the tests of this folder.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/rdf_reader.h"

namespace hopgraph {

// Hands over one byte at a time.
class TricklingSource final : public ByteSource {
 public:
  explicit TricklingSource(std::string_view bytes) : source_(bytes) {}
  StatusOr<size_t> Read(std::span<char> buffer) override { return source_.Read(buffer.first(1)); }

 private:
  StringSource source_;
};

// A line for each statement, as in N-Quads but for the final dot. Blank nodes are _:0, _:1 and so
// on in order of appearance, and IRIs lose the namespaces of RDF, XSD and tables.
std::string Describe(const std::vector<Quads>& batches);

StatusOr<std::vector<Quads>> ReadBatches(std::string_view document, const ReadOptions& options);

// The description of the document, or its error's message. Checks that it is the same wherever the
// chunks end.
std::string Read(std::string_view document, ReadOptions options);

std::string Repeat(std::string_view text, size_t count);

}  // namespace hopgraph
