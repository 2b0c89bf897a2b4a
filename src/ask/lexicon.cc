#include "ask/lexicon.h"

#include <cmath>
#include <tuple>

#include "base/unique.h"

namespace hopgraph::ask {
namespace {

constexpr size_t kLongestEntry = 120;
constexpr size_t kEntriesCompared = 24;
constexpr size_t kMostMatches = 6;
constexpr uint64_t kLowerHalf = 0xffff'ffff;

// The hashes of the stems, or of the words if all are stop words. Distinct.
std::vector<uint64_t> KeysOf(std::span<const Word> words) {
  const bool only_stops = std::ranges::all_of(words, &Word::is_stop);
  std::vector<uint64_t> keys;
  for (const Word& word : words) {
    if (word.is_stop() && !only_stops) continue;
    keys.push_back(std::hash<std::string>()(only_stops ? word.text : word.stem) << 32);
  }
  SortUnique(keys);
  return keys;
}

// `rivals` is the number of entries that have all the words of the phrase.
Lexicon::Match Compare(std::span<const Word> phrase, std::span<const Word> label, size_t rivals) {
  if (std::ranges::equal(phrase, label, {}, &Word::text, &Word::text)) {
    const double score = std::ranges::all_of(phrase, &Word::is_stop) ? 0.6 : 1;
    return {.score = TypedText(phrase) == TypedText(label) ? score : 0.9 * score, .whole = true};
  }
  if (phrase.front().is_stop() || phrase.back().is_stop()) return {};
  Lexicon::Match match{.score = 0.88};
  auto next = label.begin();
  double found = 0;
  for (const Word& word : phrase) {
    if (word.is_stop()) continue;
    const auto same = std::ranges::find(next, label.end(), word.stem, &Word::stem);
    if (same == label.end()) return {};
    match.plural = IsPluralOf(word, *same);
    if (word.text != same->text) match.score *= match.plural ? 0.92 : 0.6;
    next = same + 1;
    ++found;
  }
  const auto stops = std::ranges::count_if(label, &Word::is_stop);
  const double coverage = found / static_cast<double>(std::ssize(label) - stops);
  match.whole = coverage == 1;
  if (match.whole && phrase.size() != label.size()) match.score *= 0.7;
  if (!match.whole) match.score *= (0.25 + 0.45 * coverage) * std::pow(rivals, -0.15);
  return match;
}

}  // namespace

void Lexicon::Add(uint32_t property, Term text, ShapeId subject) {
  if (text.text().value().size() > kLongestEntry) return;
  auto known = numbers_.find({property, text});
  if (known == numbers_.end()) {
    const Term kept = texts_.Copy(text);
    known = numbers_.emplace(Key(property, kept), entries_.size()).first;
    entries_.push_back({.text = kept, .property = property});
  }
  Entry& entry = entries_[known->second];
  ++entry.subjects;
  Include(entry.shapes, subject);
}

void Lexicon::Seal(std::string language) {
  language_ = std::move(language);
  numbers_ = {};
  for (size_t number = 0; number < entries_.size(); ++number) {
    Entry& entry = entries_[number];
    for (const uint64_t key : KeysOf(SplitWords(entry.text.text().value(), language_))) {
      postings_.push_back(key | number);
      ++entry.keys;
    }
  }
  std::ranges::sort(postings_);
}

std::vector<const Lexicon::Entry*> Lexicon::ListedUnder(std::span<const uint64_t> keys) const {
  std::span<const uint64_t> shortest = postings_;
  for (const uint64_t key : keys) {
    const std::span<const uint64_t> list(std::ranges::lower_bound(postings_, key),
                                         std::ranges::upper_bound(postings_, key | kLowerHalf));
    if (list.size() < shortest.size()) shortest = list;
  }
  std::vector<const Entry*> listed;
  for (const uint64_t posting : shortest) {
    const uint64_t number = posting & kLowerHalf;
    const auto has = [&](uint64_t key) {
      return std::ranges::binary_search(postings_, key | number);
    };
    if (std::ranges::all_of(keys, has)) listed.push_back(&entries_[number]);
  }
  return listed;
}

std::vector<Lexicon::Match> Lexicon::Find(std::span<const Word> phrase) const {
  std::vector<const Entry*> listed = ListedUnder(KeysOf(phrase));
  const size_t rivals = listed.size();
  const auto compared = static_cast<ptrdiff_t>(std::min(rivals, kEntriesCompared));
  std::ranges::partial_sort(listed, listed.begin() + compared, {}, [](const Entry* entry) {
    return std::tuple(entry->keys, ~entry->subjects, entry->property, entry->text);
  });
  std::vector<Match> matches;
  for (const Entry* entry : std::span(listed.begin(), listed.begin() + compared)) {
    Match match = Compare(phrase, SplitWords(entry->text.text().value(), language_), rivals);
    match.entry = entry;
    if (match.score > 0) matches.push_back(match);
  }
  if (std::ranges::any_of(matches, &Match::whole)) {
    for (Match& match : matches) match.score *= match.whole ? 1 : 0.5;
  }
  std::ranges::stable_sort(matches, std::greater(), &Match::score);
  matches.resize(std::min(matches.size(), kMostMatches));
  return matches;
}

}  // namespace hopgraph::ask
