#include "formats/growing_document.h"

#include "base/byte_scan.h"
#include "formats/lexical.h"
#include "formats/readers.h"
#include "formats/text_position.h"

namespace hopgraph {

std::string_view GrowingDocument::WholeLinesOf(std::string_view text, bool final) {
  if (final) return text;
  if (text.ends_with('\r')) text.remove_suffix(1);  // It may be half of a CRLF.
  return text.substr(0, CutAfterLastLine(text));
}

bool GrowingDocument::Suits(Format format) {
  return IsTableFormat(format) || format == Format::kNTriples || format == Format::kNQuads;
}

StatusOr<bool> GrowingDocument::ReadHeader(std::string_view lines, Place& records) {
  StringSource source(lines);
  ChunkReader chunks(source, lines.size() + 1, CutAfterLastLine);
  if (IsTableFormat(options_.format)) {
    HG_ASSIGN_OR_RETURN(header_, ReadTableHeader(chunks, options_));
    if (!header_) return false;
    records.line = header_->next_line;
  }
  parser_ = header_ ? MakeTableParser(*header_, options_) : MakeNQuadsParser(options_);
  records.offset = lines.size();
  for (Buffer<char> rest; !chunks.exhausted(); records.offset -= rest.size()) {
    HG_RETURN_IF_ERROR(chunks.Next(rest));
  }
  return true;
}

StatusOr<std::optional<GrowingDocument::Opening>> GrowingDocument::Open(std::string_view start,
                                                                        bool final) {
  HG_RETURN_IF_ERROR(CheckReadOptions(options_));
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ||
      start.starts_with("\x1f\x8b") || start.starts_with("\x28\xb5\x2f\xfd")) {
    return InvalidArgument("{} is compressed or in UTF-16, and only plain UTF-8 can be followed",
                           options_.document_name);
  }
  const std::string_view lines = WholeLinesOf(start, final);
  Opening opening;
  HG_ASSIGN_OR_RETURN(const bool ready, ReadHeader(lines, opening.records));
  for (size_t at = opening.records.offset, end = 0; ready; at = end) {
    end = EndOfRecord(lines, at, final);
    if (end == at) break;
    const Piece piece = Parse(lines.substr(at, end - at), {}, true, 1, "_:");
    if (piece.statements.empty() && piece.faults.empty()) continue;
    opening.bytes = lines.find_last_not_of("\r\n", end - 1) + 1;
    return opening;
  }
  return std::nullopt;
}

size_t GrowingDocument::EndOfRecord(std::string_view lines, size_t at, bool final) {
  if (at == lines.size()) return at;
  if (!header_) return SkipLineBreak(lines, FindByte(lines, at, kIsLineBreak));
  size_t end = at;
  return SplitRow(header_->dialect, lines, end, cells_) == RowEnd::kInsideQuotes && !final ? at
                                                                                           : end;
}

GrowingDocument::Piece GrowingDocument::Parse(std::string_view text, Place place, bool final,
                                              size_t most_records,
                                              const std::string& blank_prefix) {
  const std::string_view lines = WholeLinesOf(text, final);
  Piece piece;
  QuadBuilder out(options_.graph, blank_prefix);
  const auto take = [&] {
    if (Quads quads = out.Take(); !quads.empty()) piece.statements.push_back(std::move(quads));
  };
  for (; piece.records < most_records; ++piece.records) {
    const size_t end = EndOfRecord(lines, piece.bytes, final);
    if (end == piece.bytes) break;
    const std::string_view record = lines.substr(piece.bytes, end - piece.bytes);
    const Chunk chunk{record, place.offset + piece.bytes,
                      FindInvalidUtf8(record) == std::string_view::npos};
    TextPosition position{place.line + piece.lines};
    size_t at = 0;
    if (const std::optional<Fault> fault = parser_->Parse(chunk, at, out)) {
      TextPosition at_fault = position;
      at_fault.Advance(record.substr(0, fault->offset));
      piece.faults.push_back(SyntaxError(options_.document_name, at_fault, fault->cause));
      if (!skips_bad_records_) break;
    }
    if (out.full()) take();
    position.Advance(record);
    piece.lines = position.line - place.line;
    piece.bytes = end;
  }
  take();
  return piece;
}

}  // namespace hopgraph
