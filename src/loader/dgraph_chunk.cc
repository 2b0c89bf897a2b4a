#include "loader/dgraph_chunk.h"

#include <algorithm>
#include <charconv>

#include "base/byte_scan.h"
#include "dql/parser.h"

namespace hopgraph::loader {
namespace {

// The offset after the object that begins at `at`, or npos if the text ends within it.
size_t EndOfObject(std::string_view text, size_t at) {
  const auto is_structure = [](auto c) { return (c == '{') | (c == '}') | (c == '"'); };
  const auto ends_text = [](auto c) { return (c == '"') | (c == '\\') | (c == '\n'); };
  for (size_t depth = 0; (at = FindByte(text, at, is_structure)) < text.size(); ++at) {
    if (text[at] == '{') {
      ++depth;
    } else if (text[at] == '}') {
      if (--depth == 0) return at + 1;
    } else {
      at = FindByte(text, at + 1, ends_text);
      while (at + 1 < text.size() && text[at] == '\\') at = FindByte(text, at + 2, ends_text);
      if (at == text.size()) break;
    }
  }
  return std::string_view::npos;
}

bool TakeLabelled(std::string_view& text, std::string_view label, uint64_t& number) {
  if (!text.starts_with(label)) return false;
  const auto [end, error] = std::from_chars(text.begin() + label.size(), text.end(), number);
  text.remove_prefix(end - text.begin());
  return error == std::errc();
}

// A parser's "line 3, column 17: cause", about a record that begins at `start`.
PlacedFault FaultOf(const Status& error, TextPosition start) {
  std::string_view rest = Message(error);
  TextPosition within;
  if (!TakeLabelled(rest, "line ", within.line) ||
      !TakeLabelled(rest, ", column ", within.column) || !rest.starts_with(": ")) {
    return {start, std::string(Message(error))};
  }
  if (within.line == 1) within.column += start.column - 1;
  return {{start.line + within.line - 1, within.column}, std::string(rest.substr(2))};
}

void AppendEdges(const dql::Edges& from, dql::Edges& to) {
  using dql::Edges;
  for (const auto column :
       {&Edges::subjects, &Edges::predicates, &Edges::objects, &Edges::languages, &Edges::facets}) {
    (to.*column).AppendCopies(from.*column);
  }
  to.types.insert(to.types.end(), from.types.begin(), from.types.end());
  to.lines.resize(to.size());
  for (const auto names : {&Edges::list_predicates, &Edges::single_predicates}) {
    (to.*names).insert((to.*names).end(), (from.*names).begin(), (from.*names).end());
  }
}

}  // namespace

size_t JsonRecords::FindCut(std::string_view text) {
  for (size_t cut = 0;;) {
    const size_t begin = text.find('{', cut);
    const size_t end = begin < text.size() ? EndOfObject(text, begin) : begin;
    if (end == std::string_view::npos) return cut;
    cut = end;
  }
}

bool JsonRecords::Take(char c) {
  using enum State;
  const State before = state_;
  switch (c) {
    case '[':
      state_ = kAfterBracket;
      return before == kOutside;
    case ']':
      state_ = kOutside;
      return before == kAfterBracket || before == kAfterObject;
    case ',':
      state_ = kAfterComma;
      return before == kAfterObject;
    case '{':
      if (before != kOutside) state_ = kAfterObject;
      return before != kAfterObject;
    default:
      return c == ' ' || c == '\n' || c == '\r' || c == '\t';
  }
}

std::optional<PlacedFault> JsonRecords::Split(std::string_view text, TextPosition start, bool last,
                                              std::vector<std::string_view>& objects) {
  const auto fault = [&](size_t at, std::string cause) {
    start.Advance(text.substr(0, at));
    return PlacedFault{start, std::move(cause)};
  };
  for (size_t at = 0; at < text.size();) {
    const bool after_object = state_ == State::kAfterObject;
    if (!Take(text[at])) {
      return fault(at,
                   ExpectedButFound(after_object ? "',' or ']'" : "an object", text.substr(at)));
    }
    const size_t end = text[at] == '{' ? EndOfObject(text, at) : at + 1;
    if (end == std::string_view::npos) return fault(at, "this object has no end");
    if (text[at] == '{') objects.push_back(text.substr(at, end - at));
    at = end;
  }
  if (last && state_ != State::kOutside) return fault(text.size(), "the file ends before its ']'");
  return std::nullopt;
}

Status DgraphChunk::ParseText(std::string_view text, uint64_t& next_blank,
                              dql::Edges& edges) const {
  edges.from_file = true;
  return format_ == DgraphFormat::kRdf
             ? dql::ParseRdfEdges(text, dql::Action::kSet, edges)
             : dql::ParseJsonEdges(text, dql::Action::kSet, edges, next_blank);
}

dql::Edges DgraphChunk::Parse(bool go_on, std::vector<PlacedFault>& faults) {
  std::string array = "[";
  for (const std::string_view object : objects_) {
    array.append(array.size() > 1 ? "," : "").append(object);
  }
  array += ']';
  dql::Edges edges;
  uint64_t next_blank = first_blank_;
  if (ParseText(format_ == DgraphFormat::kRdf ? text_ : array, next_blank, edges).ok())
    return edges;
  return ParseEachRecord(go_on, faults);
}

dql::Edges DgraphChunk::ParseEachRecord(bool go_on, std::vector<PlacedFault>& faults) {
  std::vector<std::string_view> records = objects_;
  for (size_t at = 0; format_ == DgraphFormat::kRdf && at < text_.size();) {
    const size_t end = FindByte(text_, at, kIsLineBreak);
    records.push_back(text_.substr(at, end - at));
    at = SkipLineBreak(text_, end);
  }
  dql::Edges all;
  uint64_t next_blank = first_blank_;
  TextPosition position = start_;
  const char* counted = text_.data();
  for (const std::string_view record : records) {
    position.Advance({counted, record.data()});
    counted = record.data();
    dql::Edges edges;
    if (const Status status = ParseText(record, next_blank, edges); !status.ok()) {
      faults.push_back(FaultOf(status, position));
      if (go_on) continue;
      break;
    }
    AppendEdges(edges, all);
    places_.resize(all.size(), position);
  }
  return all;
}

TextPosition DgraphChunk::PlaceOf(const dql::Edges& edges, size_t row) {
  if (places_.empty() && format_ == DgraphFormat::kRdf) return {start_.line + edges.lines[row] - 1};
  if (places_.empty()) {
    std::vector<PlacedFault> none;
    ParseEachRecord(true, none);
  }
  return row < places_.size() ? places_[row] : start_;
}

}  // namespace hopgraph::loader
