// Files of statements, tables, edge lists and result sets, and their compression.
#include "formats/documents.h"

#include "driver.h"
#include "formats/input.h"
#include "formats/lexical.h"
#include "formats/result_reader.h"
#include "formats/result_writer.h"
#include "term/iri.h"
#include "term/literal.h"

namespace hopgraph::fuzz {
namespace {

using enum Format;

constexpr size_t kWholeInput = 16 << 10;

std::function<Status(std::string_view)> AppendTo(std::string& out) {
  return [&out](std::string_view piece) {
    out += piece;
    return OkStatus();
  };
}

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
  for (const Quads& quads : *whole) {
    for (const Column* column : {&quads.subjects, &quads.predicates, &quads.objects, &quads.graphs})
      CheckTerms(*column);
  }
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

std::string Compressed(Compression compression, std::string_view text) {
  std::string out;
  const auto compressor = Compressor::Make(compression, AppendTo(out));
  Require(compressor->Write(text).ok() && compressor->Finish().ok());
  return out;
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
