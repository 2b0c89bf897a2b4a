#include <utility>

#include "base/byte_scan.h"
#include "formats/lexical.h"
#include "formats/readers.h"
#include "formats/record_reader.h"
#include "formats/text_position.h"
#include "term/iri.h"
#include "term/literal.h"

namespace hopgraph {
namespace {

// Its methods return false, or an unbound term, once they have set fault_.
class NQuadsParser final : public RecordParser {
 public:
  explicit NQuadsParser(bool allow_graphs) : allow_graphs_(allow_graphs) {}

  std::optional<Fault> Parse(const Chunk& chunk, size_t& at, QuadBuilder& out) override {
    text_ = chunk.text;
    at_ = at;
    out_ = &out;
    subject_ = graph_ = {};
    while (at_ < text_.size() && !out.full()) {
      const size_t start = at_;
      if ((!chunk.valid_utf8 && !CheckEncoding()) || !ParseLine()) {
        at = SkipLineBreak(text_, FindByte(text_, start, kIsLineBreak));
        return std::move(fault_);
      }
      at_ = SkipLineBreak(text_, at_);
    }
    at = at_;
    return std::nullopt;
  }

 private:
  // A node as the line before spelled it.
  struct LastNode {
    std::string_view spelling;
    Term term;
  };

  bool CheckEncoding() {
    const size_t end = FindByte(text_, at_, kIsLineBreak);
    const size_t bad = FindInvalidUtf8(text_.substr(at_, end - at_));
    return bad == std::string_view::npos || Fail(bad, kNotUtf8);
  }

  // Stops at the line's end.
  bool ParseLine() {
    if (SkipToLineEnd()) return true;
    const Term subject = ParseRepeatedNode(subject_, "an IRI or a blank node as the subject");
    if (!subject.bound()) return false;

    std::string_view iri;
    if (Peek() != '<') return Expected("an IRI as the predicate");
    if (!ParseIri(iri)) return false;
    const Term predicate = out_->RecurringName(iri);

    const Term object = Peek() == '"'
                            ? ParseLiteral()
                            : ParseNode("an IRI, a blank node or a literal as the object");
    if (!object.bound()) return false;

    Term graph = out_->default_graph();
    if (const char next = Peek(); next == '<' || next == '_') {
      if (!allow_graphs_) return Expected("'.' (only N-Quads has a fourth term)");
      graph = ParseRepeatedNode(graph_, "a graph's name");
      if (!graph.bound()) return false;
    }
    if (Peek() != '.') return Expected("'.'");
    ++at_;
    if (!SkipToLineEnd()) return Expected("the end of the line");
    out_->Add(subject, predicate, object, graph);
    return true;
  }

  Term ParseRepeatedNode(LastNode& last, std::string_view what) {
    // The closing '>' proves that the node ends there; a label might go on.
    if (last.spelling.ends_with('>') && rest().starts_with(last.spelling)) {
      at_ += last.spelling.size();
      return last.term;
    }
    const size_t start = at_;
    last.term = ParseNode(what);
    last.spelling = text_.substr(start, at_ - start);
    return last.term;
  }

  Term ParseNode(std::string_view what) {
    const char first = Peek();
    std::string_view value;
    if (first == '<') return ParseIri(value) ? out_->Name(value) : Term();
    if (first == '_') return Take(ScanBlankLabel(rest()), value) ? out_->Blank(value) : Term();
    Expected(what);
    return {};
  }

  bool ParseIri(std::string_view& iri) {
    const size_t start = at_;
    if (!Take(ScanIriRef(rest(), iri_scratch_), iri)) return false;
    if (iri.starts_with("http:") || IsAbsoluteIri(iri)) return true;
    at_ = start;
    return Fail(0, "this format allows only absolute IRIs");
  }

  Term ParseLiteral() {
    if (rest().starts_with(R"(""")")) {
      Fail(0, "only Turtle and TriG have strings in three quotes");
      return {};
    }
    std::string_view value;
    std::string_view annotation;
    if (!Take(ScanString(rest(), string_scratch_), value)) return {};
    if (Peek() == '@') {
      if (!Take(ScanLanguageTag(rest()), annotation)) return {};
      return out_->arena().Make(Kind::kLangString, value, annotation);
    }
    if (rest().starts_with("^^")) {
      at_ += 2;
      if (!(Peek() == '<' ? ParseIri(annotation) : Expected("an IRI as the datatype"))) return {};
    }
    return MakeLiteral(value, annotation, out_->arena());
  }

  // Skips blanks and returns the next byte; a line break at the end of the text.
  char Peek() {
    for (; at_ < text_.size(); ++at_) {
      if (text_[at_] != ' ' && text_[at_] != '\t') return text_[at_];
    }
    return '\n';
  }

  // Skips blanks and a comment, and returns whether the line ends there.
  bool SkipToLineEnd() {
    const char next = Peek();
    if (next == '#') at_ = FindByte(text_, at_, kIsLineBreak);
    return next == '\n' || next == '\r' || next == '#';
  }

  bool Take(const Scanned& terminal, std::string_view& value) {
    if (terminal.problem != nullptr) return Fail(terminal.size, terminal.problem);
    at_ += terminal.size;
    value = terminal.value;
    return true;
  }

  [[gnu::cold]] bool Expected(std::string_view what) {
    return Fail(0, ExpectedButFound(what, rest()));
  }
  [[gnu::cold]] bool Fail(size_t ahead, std::string_view cause) {
    fault_ = {at_ + ahead, std::string(cause)};
    return false;
  }
  std::string_view rest() const { return {text_.data() + at_, text_.size() - at_}; }

  const bool allow_graphs_;
  std::string_view text_;
  size_t at_ = 0;
  QuadBuilder* out_ = nullptr;
  LastNode subject_;
  LastNode graph_;
  std::string iri_scratch_;
  std::string string_scratch_;
  Fault fault_;
};

}  // namespace

std::unique_ptr<RecordParser> MakeNQuadsParser(const ReadOptions& options) {
  return std::make_unique<NQuadsParser>(options.format == Format::kNQuads);
}

Status ReadNQuads(ByteSource& source, const ReadOptions& options, const EmitQuads& emit) {
  ChunkReader chunks(source, options.chunk_bytes, CutAfterLastLine);
  const auto make_parser = [&options] { return MakeNQuadsParser(options); };
  return ReadRecords(chunks, 1, options, make_parser, emit);
}

}  // namespace hopgraph
