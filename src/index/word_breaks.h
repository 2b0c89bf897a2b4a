#pragma once

#include <string_view>

namespace hopgraph {

struct WordSpan {
  std::string_view text;     // Empty once no word is left.
  bool ideographic = false;  // Han or kana.
};

// Returns the first word of `rest` and removes all up to its end. This follows annex 29 without
// ICU's break iterator, whose dictionaries split a query otherwise than a text that contains it.
WordSpan TakeWord(std::string_view& rest);

}  // namespace hopgraph
