#include "shell/splitter.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "term/iri.h"

namespace hopgraph::shell {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// The offset after the first `close` from `at` on that no backslash escapes, or kNowhere.
size_t FindClose(std::string_view line, size_t at, std::string_view close) {
  for (; at < line.size(); at += line[at] == '\\' ? 2 : 1) {
    if (line.substr(at).starts_with(close)) return at + close.size();
  }
  return kNowhere;
}

// Those who are new to a shell try these first.
bool IsBareCommand(std::string_view word) {
  if (word.ends_with(';')) word.remove_suffix(1);
  return std::ranges::any_of(std::initializer_list<std::string_view>{"help", "quit", "exit"},
                             [&](std::string_view name) { return EqualsIgnoringCase(word, name); });
}

}  // namespace

std::vector<Entry> Splitter::Add(std::string_view line) {
  if (++lines_ == 1) line = WithoutByteOrderMark(line);
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::vector<Entry> entries;
  TextPosition place{lines_};
  if (!pending_.text.empty() && long_quote_.empty() && TrimBlanks(line).starts_with('\\')) {
    TakePending();
    return {{std::string(TrimBlanks(line)), place, true, true}};
  }
  for (size_t at = 0, counted = 0;;) {
    if (pending_.text.empty()) {
      at = line.find_first_not_of(" \t;", at);
      if (at == kNowhere || line[at] == '#') break;
      place.Advance(line.substr(counted, at - counted));
      counted = at;
      pending_.start = place;
      if (const std::string_view rest = TrimBlanks(line.substr(at));
          rest[0] == '\\' || IsBareCommand(rest)) {
        entries.push_back({std::string(rest), place, true});
        break;
      }
    } else {
      pending_.text += '\n';
    }
    const size_t end = FindEnd(line, at);
    pending_.text += line.substr(at, end - at);
    if (end == kNowhere) break;
    entries.push_back(TakePending());
    at = end + 1;
  }
  return entries;
}

Entry Splitter::TakePending() {
  braces_ = parentheses_ = 0;
  return std::exchange(pending_, {});
}

size_t Splitter::FindEnd(std::string_view line, size_t at) {
  while (at < line.size()) {
    if (!long_quote_.empty()) {
      at = FindClose(line, at, long_quote_);
      if (at != kNowhere) long_quote_.clear();
      continue;
    }
    const char c = line[at];
    if (c == '#') break;
    if (c == ';' && braces_ <= 0 && parentheses_ <= 0) return at;
    braces_ += (c == '{') - (c == '}');
    if (braces_ == 0) parentheses_ += (c == '(') - (c == ')');
    at = SkipTerminal(line, at);
    if (c != ' ' && c != '\t') previous_ = c;
  }
  return kNowhere;
}

size_t Splitter::SkipTerminal(std::string_view line, size_t at) {
  const char c = line[at];
  if (c == '\\') return at + 2;
  if (c == '<') {
    const auto is_foreign = [](unsigned char inner) { return IsForbiddenInIri(inner); };
    const size_t end = std::find_if(line.begin() + at + 1, line.end(), is_foreign) - line.begin();
    return line.substr(end).starts_with('>') ? end + 1 : at + 1;
  }
  const bool is_quote = c == '"' || c == '\'';
  if (is_quote && line.substr(at, 3) == std::string(3, c)) {
    long_quote_.assign(3, c);
    return at + 3;
  }
  // Only a regular expression of DQL has a '/' after a comma.
  if (!is_quote && (c != '/' || previous_ != ',')) return at + 1;
  // One that is not closed on its line is for the parser to refuse.
  const size_t end = FindClose(line, at + 1, line.substr(at, 1));
  return end != kNowhere ? end : at + 1;
}

SplitText Split(std::string_view text) {
  Splitter splitter;
  SplitText split;
  while (!text.empty()) {
    std::ranges::move(splitter.Add(TakeUntil(text, '\n')), std::back_inserter(split.entries));
  }
  split.complete = splitter.pending().text.empty();
  if (!split.complete) split.entries.push_back(splitter.pending());
  return split;
}

}  // namespace hopgraph::shell
