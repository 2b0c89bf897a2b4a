// A column is its size, then either one kind and its values, or kMixed, the kind of each row, and
// the values of each kind that occurs, in the order of the kinds.
#include "term/column_codec.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "term/integer_packing.h"

namespace hopgraph {
namespace {

constexpr uint8_t kMixed = 0xff;
constexpr size_t kKindLimit = std::numeric_limits<KindSet>::digits;
// A longer annotation is written for each text, which bounds how far decoding expands its input.
constexpr size_t kLongestSharedAnnotation = 256;
constexpr size_t kLargestTextExpansion = 2 * kLongestSharedAnnotation;

bool IsKind(uint64_t number) {
  return number <= static_cast<uint64_t>(Kind::kDate) ||
         (number >= static_cast<uint64_t>(Kind::kString) &&
          number <= static_cast<uint64_t>(Kind::kDigest));
}

const Text& TextAt(uint64_t payload) { return *std::bit_cast<const Text*>(payload); }

// Numbers the distinct texts by first occurrence. The letter case of a language tag counts here.
Buffer<const Text*> DistinctTexts(std::span<const uint64_t> payloads, Buffer<uint64_t>& codes) {
  Buffer<const Text*> texts;
  texts.reserve(payloads.size());
  const size_t mask = std::bit_ceil(2 * payloads.size()) - 1;
  // With the hash at hand, a probe past another text reads nothing but the table.
  struct Slot {
    uint32_t hash;
    uint32_t number;  // The code plus one.
  };
  Buffer<Slot> table(mask + 1, {});
  for (size_t row = 0; row < payloads.size(); ++row) {
    if (row > 0 && payloads[row] == payloads[row - 1]) {
      codes[row] = codes[row - 1];
      continue;
    }
    constexpr size_t kAhead = 8;
    __builtin_prefetch(
        &table[TextAt(payloads[std::min(row + kAhead, payloads.size() - 1)]).hash() & mask]);
    const Text& text = TextAt(payloads[row]);
    // One value under many annotations must not become one long run of probes.
    const std::string_view annotation = text.annotation();
    size_t slot = text.hash();
    if (!annotation.empty()) slot += std::hash<std::string_view>()(annotation);
    for (slot &= mask; table[slot].number != 0; slot = (slot + 1) & mask) {
      if (table[slot].hash != text.hash()) continue;
      const Text& seen = *texts[table[slot].number - 1];
      if (&seen == &text || (seen.value() == text.value() && seen.annotation() == annotation))
        break;
    }
    if (table[slot].number == 0) {
      texts.push_back(&text);
      table[slot] = {text.hash(), static_cast<uint32_t>(texts.size())};
    }
    codes[row] = table[slot].number - 1;
  }
  return texts;
}

void EncodeAnnotations(std::span<const Text* const> texts, std::span<uint64_t> codes,
                       std::string& out) {
  absl::InlinedVector<std::string_view, 4> annotations;
  absl::flat_hash_map<std::string_view, uint64_t> numbers;
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::string_view annotation = texts[i]->annotation();
    codes[i] = annotations.size();
    if (i > 0 && annotation.size() <= kLongestSharedAnnotation) {
      const std::string_view previous = annotations[codes[i - 1]];
      if (annotation == previous) {
        codes[i] = codes[i - 1];
      } else {
        numbers.try_emplace(previous, codes[i - 1]);
        codes[i] = numbers.try_emplace(annotation, codes[i]).first->second;
      }
    }
    if (codes[i] == annotations.size()) annotations.push_back(annotation);
  }
  PutVarint(out, annotations.size());
  for (const std::string_view annotation : annotations) PutSized(out, annotation);
  if (annotations.size() > 1) PackIntegers(codes, out);
}

// The number of distinct texts, which of them each row has (unless all differ), their annotations,
// their sizes and their characters.
void EncodeTexts(std::span<const uint64_t> payloads, std::string& out) {
  Buffer<uint64_t> numbers(payloads.size());
  const Buffer<const Text*> texts = DistinctTexts(payloads, numbers);
  PutVarint(out, texts.size());
  if (texts.size() < payloads.size()) PackIntegers(numbers, out);
  numbers.resize(texts.size());
  EncodeAnnotations(texts, numbers, out);
  for (size_t i = 0; i < texts.size(); ++i) numbers[i] = texts[i]->value().size();
  PackIntegers(numbers, out);
  for (const Text* text : texts) out.append(text->value());
}

void EncodeValues(Kind kind, std::span<const uint64_t> payloads, std::string& out) {
  if (HasText(kind)) {
    EncodeTexts(payloads, out);
  } else {
    PackIntegers(payloads, out);
  }
}

// Reads `count` numbers, each less than `limit`.
Buffer<uint64_t> UnpackBelow(ByteReader& in, size_t count, uint64_t limit) {
  Buffer<uint64_t> numbers = UnpackIntegers(in, count);
  if (std::ranges::any_of(numbers, [&](uint64_t number) { return number >= limit; })) in.Fail();
  return numbers;
}

// This and DecodeValues report bad input by failing `in`.
Buffer<uint64_t> DecodeTexts(ByteReader& in, Kind kind, size_t count, TextArena& arena) {
  const size_t available = in.rest().size();
  const uint64_t distinct = in.Varint();
  if (distinct == 0 || distinct > count) in.Fail();
  Buffer<uint64_t> rows;
  if (distinct < count) rows = UnpackBelow(in, count, distinct);
  absl::InlinedVector<std::string_view, 4> annotations;
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) annotations.push_back(in.Sized());
  if (annotations.empty()) in.Fail();
  Buffer<uint64_t> codes;
  if (annotations.size() > 1) codes = UnpackBelow(in, distinct, annotations.size());
  Buffer<uint64_t> texts = UnpackBelow(in, distinct, available);  // Sizes, and then payloads.
  if (!in.ok()) return {};

  const auto annotation = [&](size_t i) { return annotations[codes.empty() ? 0 : codes[i]]; };
  const size_t start = available - in.rest().size();
  size_t characters = 0;
  size_t footprint = 0;
  for (size_t i = 0; i < distinct; ++i) {
    characters += texts[i];
    footprint += Text::Footprint(texts[i] + annotation(i).size());
  }
  if (characters > in.rest().size() || footprint > kLargestTextExpansion * (start + characters)) {
    in.Fail();
    return {};
  }
  arena.Reserve(footprint);
  for (size_t i = 0; i < distinct; ++i) {
    texts[i] = arena.Make(kind, in.Bytes(texts[i]), annotation(i)).payload;
  }
  if (rows.empty()) return texts;
  for (uint64_t& row : rows) row = texts[row];
  return rows;
}

Buffer<uint64_t> DecodeValues(ByteReader& in, Kind kind, size_t count, Column& owner) {
  if (kind == Kind::kUnbound) return UnpackBelow(in, count, 1);
  if (kind == Kind::kBoolean) return UnpackBelow(in, count, 2);
  if (!HasText(kind)) return UnpackIntegers(in, count);
  return DecodeTexts(in, kind, count, owner.arena());
}

void EncodeMixed(const Column& column, size_t begin, size_t end, std::string& out) {
  Buffer<uint64_t> kinds(end - begin);
  std::array<Buffer<uint64_t>, kKindLimit> values;
  for (size_t row = begin; row < end; ++row) {
    const auto kind = static_cast<size_t>(column.kind(row));
    kinds[row - begin] = kind;
    values[kind].push_back(column.payloads()[row]);
  }
  out.push_back(static_cast<char>(kMixed));
  PackIntegers(kinds, out);
  for (size_t kind = 0; kind < kKindLimit; ++kind) {
    if (!values[kind].empty()) EncodeValues(static_cast<Kind>(kind), values[kind], out);
  }
}

void DecodeUniform(ByteReader& in, Kind kind, size_t count, Column& column) {
  Buffer<uint64_t> values = DecodeValues(in, kind, count, column);
  if (HasText(kind)) {
    std::ranges::copy(values, column.Extend(kind, values.size()));
  } else {
    column = Column(kind, std::move(values));
  }
}

void DecodeMixed(ByteReader& in, size_t count, Column& column) {
  const Buffer<uint64_t> kinds = UnpackBelow(in, count, kKindLimit);
  if (!in.ok()) return;
  std::array<size_t, kKindLimit> counts = {};
  for (const uint64_t kind : kinds) ++counts[kind];
  std::array<Buffer<uint64_t>, kKindLimit> values;
  for (size_t kind = 0; kind < kKindLimit; ++kind) {
    if (counts[kind] == 0) continue;
    if (!IsKind(kind)) in.Fail();
    values[kind] = DecodeValues(in, static_cast<Kind>(kind), counts[kind], column);
  }
  if (!in.ok()) return;
  column.Reserve(count);
  std::array<size_t, kKindLimit> next = {};
  for (const uint64_t kind : kinds) {
    column.Append({static_cast<Kind>(kind), values[kind][next[kind]++]});
  }
}

}  // namespace

void EncodeColumn(const Column& column, size_t begin, size_t end, std::string& out) {
  PutVarint(out, end - begin);
  if (begin == end) return;
  const Kind kind = column.kind(begin);
  for (size_t row = begin; row < end && !column.uniform(); ++row) {
    if (column.kind(row) != kind) {
      EncodeMixed(column, begin, end, out);
      return;
    }
  }
  out.push_back(static_cast<char>(kind));
  EncodeValues(kind, column.payloads().subspan(begin, end - begin), out);
}

StatusOr<Column> DecodeColumn(ByteReader& in) {
  Column column;
  if (const uint64_t count = in.Varint(); count > 0) {
    const uint8_t kind = in.Byte();
    if (kind == kMixed) {
      DecodeMixed(in, count, column);
    } else if (IsKind(kind)) {
      DecodeUniform(in, static_cast<Kind>(kind), count, column);
    } else {
      in.Fail();
    }
  }
  if (!in.ok()) return DataLoss("a packed column is cut short or damaged");
  return column;
}

}  // namespace hopgraph
