// REGEX and REPLACE.
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <mutex>
#include <utility>

#include "expr/function.h"
#include "expr/regex_syntax.h"

namespace hopgraph::expr {
namespace {

constexpr size_t kCachedPatterns = 64;

struct Pattern {
  Pattern(const std::string& translated, bool quoted)
      : regex(translated, RE2::Quiet), quoted(quoted) {}

  bool MatchesEmpty() const {
    std::call_once(tried_, [this] { matches_empty_ = RE2::PartialMatch("", regex); });
    return matches_empty_;
  }

  const RE2 regex;
  const bool quoted;  // The flag q, which also makes a replacement plain text.

 private:
  mutable std::once_flag tried_;
  mutable bool matches_empty_ = false;
};

// Null for an invalid pattern.
using PatternPtr = std::shared_ptr<const Pattern>;

StatusOr<PatternPtr> CompilePattern(std::string_view text, std::string_view flags) {
  HG_ASSIGN_OR_RETURN(const auto translated, TranslateRegex(text, flags));
  if (!translated) return nullptr;
  auto pattern = std::make_shared<const Pattern>(*translated, flags.find('q') != flags.npos);
  switch (pattern->regex.error_code()) {
    case RE2::NoError:
      return pattern;
    case RE2::ErrorPatternTooLarge:
      return ResourceExhausted("a regular expression is too large");
    case RE2::ErrorRepeatSize:
      return InvalidArgument(
          "a regular expression has the count {}; counts must ascend, up to 1000",
          std::string(pattern->regex.error_arg()));
    default:
      return nullptr;
  }
}

// The patterns of one call in a query. Thread-safe.
class PatternCache {
 public:
  StatusOr<PatternPtr> Get(Term text, std::string_view flags) {
    const std::lock_guard lock(mutex_);
    key_ = fmt::format("{}/", flags.size());
    key_.append(flags).append(text.text().value());
    if (const auto found = patterns_.find(key_); found != patterns_.end()) return found->second;
    HG_ASSIGN_OR_RETURN(PatternPtr pattern, CompilePattern(text.text().value(), flags));
    if (patterns_.size() == kCachedPatterns) patterns_.erase(patterns_.begin());
    return patterns_[key_] = std::move(pattern);
  }

 private:
  std::mutex mutex_;
  std::string key_;
  absl::flat_hash_map<std::string, PatternPtr> patterns_;
};

// Every "\" must come before "\" or "$", and every other "$" before a digit.
bool IsValidReplacement(std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (text[i] == '$' && !absl::ascii_isdigit(next)) return false;
    if (text[i] != '\\') continue;
    if (next != '\\' && next != '$') return false;
    ++i;
  }
  return true;
}

void Expand(std::string_view text, std::span<const re2::StringPiece> groups, Workspace& work) {
  while (true) {
    const size_t special = text.find_first_of("\\$");
    if (!work.Append(text.substr(0, special)) || special == std::string_view::npos) return;
    size_t end = special + 2;
    if (text[special] == '\\') {
      work.Append(text.substr(special + 1, 1));
    } else {
      // Further digits belong to the number for as long as there is such a group.
      size_t group = text[special + 1] - '0';
      while (end < text.size() && absl::ascii_isdigit(text[end]) &&
             group * 10 + (text[end] - '0') < groups.size()) {
        group = group * 10 + (text[end++] - '0');
      }
      if (group < groups.size()) work.Append({groups[group].data(), groups[group].size()});
    }
    text.remove_prefix(end);
  }
}

Term Replace(const Pattern& pattern, Row row, Workspace& work) {
  if (row[2].kind != Kind::kString || pattern.MatchesEmpty()) return {};
  const std::string_view text = row[0].text().value();
  const std::string_view replacement = row[2].text().value();
  const bool plain = pattern.quoted || replacement.find_first_of("\\$") == std::string_view::npos;
  if (!plain && !IsValidReplacement(replacement)) return {};
  absl::InlinedVector<re2::StringPiece, 10> groups(
      plain ? 1 : pattern.regex.NumberOfCapturingGroups() + 1);
  size_t copied = 0;
  size_t from = 0;
  while (work.failure.ok() && from <= text.size() &&
         pattern.regex.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED,
                             groups.data(), static_cast<int>(groups.size()))) {
    const size_t start = groups[0].data() - text.data();
    work.Append(text.substr(copied, start - copied));
    if (plain) {
      work.Append(replacement);
    } else {
      Expand(replacement, groups, work);
    }
    copied = start + groups[0].size();
    from = std::max(copied, start + 1);  // RE2's \b can match nothing.
  }
  if (from == 0) return row[0];
  work.Append(text.substr(copied));
  return work.StringLike(row[0], work.scratch);
}

Term Matches(const Pattern& pattern, Row row, Workspace& /*work*/) {
  const std::string_view text = row[0].text().value();
  return Term::Boolean(
      pattern.regex.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0));
}

// The pattern is the second argument and the flags, if given, are at `flags_place`.
Kernel WithPattern(Term (*function)(const Pattern&, Row, Workspace&), size_t flags_place) {
  return [function, flags_place, cache = std::make_shared<PatternCache>()](const Call& call) {
    // The cache is asked only when the pattern changes, so once a batch for a constant.
    std::pair<Term, std::string_view> current;
    PatternPtr pattern;
    const auto apply = [&](Row row, Workspace& work) -> Term {
      if (!IsString(row[0]) || row[1].kind != Kind::kString) return {};
      std::string_view flags;
      if (flags_place < row.size()) {
        if (row[flags_place].kind != Kind::kString) return {};
        flags = row[flags_place].text().value();
      }
      if (current != std::pair(row[1], flags)) {
        current = {row[1], flags};
        const StatusOr<PatternPtr> found = cache->Get(row[1], flags);
        work.failure = found.status();
        pattern = found.value_or(nullptr);
      }
      return pattern ? function(*pattern, row, work) : Term{};
    };
    return MapRows(call, apply, Repeats::kReuse);
  };
}

}  // namespace

Kernel RegexKernel(Op op) {
  if (op == Op::kRegex) return WithPattern(Matches, 2);
  if (op == Op::kReplace) return WithPattern(Replace, 3);
  return {};
}

}  // namespace hopgraph::expr
