// Files of statements, tables, edge lists and result sets, and their compression.
#include "formats/documents.h"

#include "driver.h"
#include "formats/growing_document.h"
#include "formats/input.h"
#include "formats/lexical.h"
#include "formats/result_reader.h"
#include "formats/result_writer.h"
#include "output.h"
#include "term/iri.h"
#include "term/literal.h"

namespace hopgraph::fuzz {
namespace {

using enum Format;

constexpr size_t kWholeInput = 16 << 10;

// The store takes terms from a reader without checking them again.
void CheckTerms(const Column& column) {
  for (size_t row = 0; row < column.size(); ++row) {
    const Term term = column[row];
    const std::string text = ToString(term);
    Require(FindInvalidUtf8(text) == std::string_view::npos, text);
    if (term.kind == Kind::kName && !term.is_blank_name()) {
      Require(CheckIri(term.text().value()).ok(), text);
    } else if (term.kind == Kind::kTyped) {
      Require(CheckIri(term.text().annotation()).ok(), text);
    } else if (term.kind == Kind::kLangString) {
      Require(IsLanguageTag(term.text().annotation()), text);
    }
  }
}

void CheckStatementTerms(const std::vector<Quads>& batches) {
  for (const Quads& quads : batches) {
    for (const Column* column : {&quads.subjects, &quads.predicates, &quads.objects, &quads.graphs})
      CheckTerms(*column);
  }
}

void CheckWrittenAndReadBack(const std::vector<Quads>& batches, Format format) {
  std::string text;
  const auto writer = MakeResultWriter(format, AppendTo(text));
  Status written = writer->BeginGraph();
  for (const Quads& quads : batches) written.Update(writer->Statements(quads));
  if (!Accepted(written, absl::StatusCode::kInvalidArgument)) return;
  Require(writer->End().ok());
  const auto read = ReadBatches(text, {.format = format, .chunk_bytes = kWholeInput});
  Require(read.ok(), text + std::string(Message(read.status())));
  if (read.ok()) RequireEqual(Describe(*read), Describe(batches));
}

bool CheckDocument(std::string_view text, ReadOptions options) {
  options.base_iri = "http://e/a/b?c";
  options.chunk_bytes = kWholeInput;
  const auto whole = ReadBatches(text, options);
  const bool accepted = AcceptedText(whole.status(), text);
  options.chunk_bytes = 8 + text.size() % 61;
  const auto pieces = ReadBatches(text, options);
  Require(AcceptedText(pieces.status(), text) == accepted, "the chunks' size changed the outcome");
  if (!accepted || !pieces.ok()) return false;
  RequireEqual(Describe(*pieces), Describe(*whole));
  CheckStatementTerms(*whole);
  CheckWrittenAndReadBack(*whole, std::array{kNQuads, kTriG, kRdfXml}[text.size() % 3]);
  return true;
}

Decoder Reader(std::string name, const ReadOptions& options, Texts seeds) {
  return {std::move(name),
          [options](std::string_view text) { return CheckDocument(text, options); },
          std::move(seeds)};
}

ReadOptions SkippingBadLines(ReadOptions options) {
  options.on_bad_line = [](const Status& problem) {
    Require(problem.code() == absl::StatusCode::kInvalidArgument, Message(problem));
    return OkStatus();
  };
  return options;
}

// The statements, faults and last place of `text` from `place` on, as it grows by `step` bytes.
std::string Follow(GrowingDocument& document, std::string_view text, GrowingDocument::Place place,
                   size_t step, size_t most_records) {
  std::vector<Quads> statements;
  std::string faults;
  for (size_t size = place.offset;;) {
    const bool final = size == text.size();
    GrowingDocument::Piece piece = document.Parse(text.substr(place.offset, size - place.offset),
                                                  place, final, most_records, "_:f");
    Require(piece.records <= most_records && piece.bytes <= size - place.offset);
    for (const Status& fault : piece.faults) {
      Require(!AcceptedText(fault, text));
      faults += fmt::format("{}\n", Message(fault));
    }
    std::ranges::move(piece.statements, std::back_inserter(statements));
    place = {place.offset + piece.bytes, place.line + piece.lines};
    if (piece.records > 0) continue;
    if (final) break;
    size = std::min(size + step, text.size());
  }
  Require(place.offset == text.size());
  CheckStatementTerms(statements);
  return fmt::format("{}{}line {}", Describe(statements), faults, place.line);
}

bool CheckGrowing(std::string_view text, const ReadOptions& options) {
  const size_t step = 1 + text.size() % 61;
  GrowingDocument document(options, true);
  Accepted(document.Open(text.substr(0, step), false).status(), absl::StatusCode::kInvalidArgument);
  const auto opened = document.Open(text, true);
  if (!Accepted(opened.status(), absl::StatusCode::kInvalidArgument)) return false;
  const std::optional<GrowingDocument::Opening>& opening = *opened;
  if (!opening) return false;
  Require(opening->records.offset < opening->bytes && opening->bytes <= text.size());
  RequireEqual(Follow(document, text, opening->records, step, 1 + text.size() % 3),
               Follow(document, text, opening->records, text.size(), text.size()));
  return true;
}

Decoder Follower(std::string name, const ReadOptions& options, Texts seeds) {
  return {std::move(name), [options](std::string_view text) { return CheckGrowing(text, options); },
          std::move(seeds)};
}

bool CheckJsonResults(std::string_view json) {
  const StatusOr<ResultTable> table = ReadJsonResults(json);
  if (!Accepted(table.status(), absl::StatusCode::kInvalidArgument)) return false;
  Require(table->columns.size() == table->variables.size());
  for (const Column& column : table->columns) {
    Require(column.size() == table->rows);
    CheckTerms(column);
  }
  return true;
}

bool CheckCompressed(std::string_view bytes) {
  StringSource source(bytes);
  const auto plain = Decompress(source);
  std::array<char, 4096> buffer;
  for (int reads = 0; reads < 64; ++reads) {
    const StatusOr<size_t> size = plain->Read(buffer);
    if (!Accepted(size.status(), absl::StatusCode::kInvalidArgument)) return false;
    if (*size == 0) break;
  }
  return true;
}

std::string Utf16(std::string_view ascii) {
  std::string out = "\xff\xfe";
  for (const char c : ascii) out += {c, '\0'};
  return out;
}

}  // namespace

std::vector<Decoder> Decoders() {
  const auto data = [](std::string_view name) {
    return FileText(fmt::format("tests/data/{}", name));
  };
  const std::string triple = "<x:a> <x:b> \"c\\u00e9\"@en .\r\n";
  const ReadOptions nodes{.format = kCsv, .table = {.kind = TableKind::kNodes, .node_type = "N"}};
  return {
      Reader("ntriples", {.format = kNTriples}, {data("people.nt"), Utf16(triple)}),
      Reader("nquads", SkippingBadLines({.format = kNQuads}), {data("people.nq")}),
      Reader("turtle", {.format = kTurtle},
             {data("people.ttl"), FileText("examples/people.ttl"),
              R"(@base <../x/> . PREFIX p: <#> [ a p:a\-b%20 ] <p> (1 -2.5 3e0 true '''a''') .)"}),
      Reader("trig", {.format = kTriG}, {data("people.trig")}),
      Reader("rdfxml", {.format = kRdfXml},
             {data("people.rdf"),
              R"(<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="x:">
                 <r:Bag r:ID="a" xml:lang="en" xml:base="b/"><r:li r:ID="b">c</r:li>
                 <p r:parseType="Literal"><q r="s">t<!--u--></q></p><p r:parseType="Resource"/>
                 <p r:parseType="Collection"><T r:nodeID="n"/></p></r:Bag></r:RDF>)"}),
      Reader("nodes", nodes, {data("person.csv")}),
      Reader("lenient-nodes", SkippingBadLines(nodes), {data("person.csv")}),
      Reader("edges", {.format = kCsv, .table = {.edge_predicate = "knows"}},
             {data("person_knows_person_0_0.csv")}),
      Reader("edge-list", {.format = kTsv, .table = {.edge_predicate = "to"}}, {data("edges.txt")}),
      Follower("growing-nquads", {.format = kNQuads},
               {data("people.nq"), "\xef\xbb\xbf# a\r" + triple + "bad\n_:a <x:b> _:c ."}),
      Follower("growing-nodes", nodes, {data("person.csv"), "id,name\r\n1,\"a\r\n\"\"b\"\r\n2,c"}),
      Follower("growing-edge-list", {.format = kTsv, .table = {.edge_predicate = "to"}},
               {data("edges.txt")}),
      {"results",
       CheckJsonResults,
       {R"({"head":{"vars":["a","b"]},"results":{"bindings":[{"a":{"type":"uri","value":"x:a"},
           "b":{"type":"literal","value":"1","datatype":"x:t"}},{"a":{"type":"bnode","value":"n"},
           "b":{"type":"literal","value":"c","xml:lang":"en"}}]}})"}},
      {"compressed",
       CheckCompressed,
       {Compressed(Compression::kGzip, triple), Compressed(Compression::kZstd, triple)}},
  };
}

}  // namespace hopgraph::fuzz
