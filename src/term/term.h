// An RDF term in 16 bytes. Every term has exactly one representation, so terms are equal exactly
// when their representations are.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <string_view>

#include "base/ids.h"

namespace hopgraph {

// The numbers are stored on disk, and lists are sorted by them.
enum class Kind : uint8_t {
  kUnbound = 0,
  kNode = 1,
  // Literals whose lexical form is the one that term/literal.h prints for the payload.
  kBoolean = 2,
  kInteger = 3,
  kLong = 4,
  kInt = 5,
  kDecimal = 6,  // In millionths.
  kDouble = 7,
  kDateTime = 8,  // In UTC, as microseconds since 1970.
  kDate = 9,      // Without a zone, as days since 1970.
  // Terms whose payload points to a Text.
  kString = 16,
  kLangString = 17,  // Annotated with its language tag, whose letter case does not count.
  kTyped = 18,       // Any other literal, annotated with its datatype IRI.
  kName = 19,        // A node given by name, not by id: an IRI, or "_:" and a blank node label.
  kDigest = 20,      // Stands for a long literal as the key of a value index.
};

constexpr bool HasText(Kind kind) { return kind >= Kind::kString; }

// A set of kinds, one bit each.
using KindSet = uint32_t;
constexpr KindSet KindBit(Kind kind) { return KindSet{1} << static_cast<int>(kind); }

// A header that its characters follow in memory. Made by TextArena.
class Text {
 public:
  // The bytes that a Text takes, with the padding that aligns the next one.
  static constexpr size_t Footprint(size_t characters) {
    return (sizeof(Text) + characters + alignof(Text) - 1) & ~(alignof(Text) - 1);
  }
  // Builds a Text at `memory`, which must be aligned for one and hold its footprint.
  static const Text* Place(void* memory, std::string_view value, std::string_view annotation);

  std::string_view value() const { return {characters(), value_size_}; }
  std::string_view annotation() const { return {characters() + value_size_, annotation_size_}; }
  // Of the value alone. Not stable across releases.
  uint32_t hash() const { return hash_; }
  size_t footprint() const { return Footprint(size_t{value_size_} + annotation_size_); }

 private:
  Text(uint32_t hash, uint32_t value_size, uint32_t annotation_size)
      : hash_(hash), value_size_(value_size), annotation_size_(annotation_size) {}
  const char* characters() const { return reinterpret_cast<const char*>(this + 1); }

  uint32_t hash_;
  uint32_t value_size_;
  uint32_t annotation_size_;
};

// A term does not own its text. Within a kind that has none, payloads sort as their values do.
struct Term {
  static constexpr uint64_t kSignBit = uint64_t{1} << 63;

  Kind kind = Kind::kUnbound;
  uint64_t payload = 0;

  static constexpr Term Node(NodeId id) { return {Kind::kNode, id}; }
  static constexpr Term Boolean(bool value) { return {Kind::kBoolean, value ? 1U : 0U}; }
  // For the kinds that hold a signed number: kInteger to kDecimal, kDateTime and kDate.
  static constexpr Term Signed(Kind kind, int64_t value) {
    return {kind, static_cast<uint64_t>(value) ^ kSignBit};
  }
  static constexpr Term Integer(int64_t value) { return Signed(Kind::kInteger, value); }
  static constexpr Term Double(double value) {
    constexpr uint64_t kTheOneNaN = 0x7ff8'0000'0000'0000;
    const auto bits = value == value ? std::bit_cast<uint64_t>(value) : kTheOneNaN;
    return {Kind::kDouble, (bits & kSignBit) != 0 ? ~bits : bits | kSignBit};
  }
  static Term OfText(Kind kind, const Text* text) { return {kind, std::bit_cast<uint64_t>(text)}; }

  constexpr bool bound() const { return kind != Kind::kUnbound; }
  constexpr bool is_literal() const {
    return kind != Kind::kUnbound && kind != Kind::kNode && kind != Kind::kName;
  }
  constexpr bool boolean() const { return payload != 0; }
  constexpr int64_t signed_value() const { return static_cast<int64_t>(payload ^ kSignBit); }
  constexpr double double_value() const {
    return std::bit_cast<double>((payload & kSignBit) != 0 ? payload ^ kSignBit : ~payload);
  }
  const Text& text() const { return *std::bit_cast<const Text*>(payload); }
  bool is_blank_name() const { return kind == Kind::kName && text().value().starts_with("_:"); }
};

// The memory of the term's text, if it has any.
inline size_t TextBytes(Term term) { return HasText(term.kind) ? term.text().footprint() : 0; }

// Orders two texts of one kind by value, then by annotation.
std::strong_ordering CompareTexts(Kind kind, const Text& a, const Text& b);

inline bool operator==(Term a, Term b) {
  if (a.kind != b.kind) return false;
  if (a.payload == b.payload) return true;
  return HasText(a.kind) && a.text().hash() == b.text().hash() &&
         CompareTexts(a.kind, a.text(), b.text()) == 0;
}

// The storage order: by kind, then by value. It is not the order of any query language.
inline std::strong_ordering operator<=>(Term a, Term b) {
  if (a.kind != b.kind) return a.kind <=> b.kind;
  return HasText(a.kind) ? CompareTexts(a.kind, a.text(), b.text()) : a.payload <=> b.payload;
}

// Spreads every bit of `value` over the result.
constexpr uint64_t MixBits(uint64_t value) {
  const auto product = static_cast<__uint128_t>(value) * 0x9e37'79b9'7f4a'7c15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

inline uint64_t Hash(Term term) {
  const uint64_t content = HasText(term.kind) ? term.text().hash() : term.payload;
  return MixBits(content + (static_cast<uint64_t>(term.kind) << 56));
}

struct TermHash {
  size_t operator()(Term term) const { return Hash(term); }
};

}  // namespace hopgraph
