// Terms as the text of each output format.
#pragma once

#include <cstring>
#include <string_view>

#include "base/buffer.h"
#include "base/status.h"
#include "term/term.h"

namespace hopgraph {

// A growing piece of output. A term that the format cannot hold sets status(), so a writer checks
// once for each piece, before it sends it.
class OutputText {
 public:
  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }
  size_t size() const { return bytes_.size(); }
  void Reserve(size_t bytes) { bytes_.reserve(bytes); }
  void Clear() { bytes_.clear(); }
  const Status& status() const { return status_; }
  void Fail(const Status& status) { status_.Update(status); }

  [[gnu::always_inline]] void Put(std::string_view text) {
    if (!text.empty()) std::memcpy(bytes_.extend(text.size()), text.data(), text.size());
  }
  void Put(char c) { bytes_.push_back(c); }

  // Escaped, without quotes.
  void PutJsonText(std::string_view text);
  // For content, and for attributes that hold no tab or line break.
  void PutXmlText(std::string_view text);
  // In quotes if it needs them.
  void PutCsvField(std::string_view text);

  // These take any bound term but a kNode or a kDigest.
  void PutNTriplesTerm(Term term);
  // Writes numbers and booleans bare where that keeps their lexical form.
  void PutTurtleTerm(Term term);
  void PutJsonTerm(Term term);
  void PutXmlTerm(Term term);
  void PutCsvTerm(Term term);
  // Puts an apostrophe before whatever a spreadsheet would take for a formula.
  void PutSpreadsheetTerm(Term term);
  // The end of a start tag and the content, for a literal. `datatype_attribute` is a name.
  void PutXmlLiteral(Term literal, std::string_view datatype_attribute);

 private:
  // Copies `text`, calling `escape` with the offset of each byte that `is_special` matches.
  template <class Matches, class Escape>
  void PutEscaped(std::string_view text, Matches is_special, Escape escape);
  // The inside of a quoted CSV field.
  void PutDoublingQuotes(std::string_view text);
  void PutIri(std::string_view iri);

  Buffer<char> bytes_;
  Status status_;
};

// Without its "_:".
inline std::string_view BlankLabel(Term blank) { return blank.text().value().substr(2); }

}  // namespace hopgraph
