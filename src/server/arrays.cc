#include "server/arrays.h"

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "proto/hopgraph.pb.h"
#include "server/limits.h"

namespace hopgraph {
namespace {

constexpr size_t kMostArrayRows = size_t{1} << 20;
// After this many texts without a repeat, looking for one costs more than it is likely to save.
constexpr size_t kTextsToFindRepeat = 256;

// An array's types have the numbers of the kinds.
static_assert(static_cast<int>(Kind::kBoolean) == v1::Array::TYPE_BOOLEAN &&
              static_cast<int>(Kind::kDate) == v1::Array::TYPE_DATE &&
              static_cast<int>(Kind::kString) == v1::Array::TYPE_STRING &&
              static_cast<int>(Kind::kName) == v1::Array::TYPE_NODE);

uint64_t WordOfTerm(Term term) {
  if (term.kind == Kind::kDouble) return std::bit_cast<uint64_t>(term.double_value());
  return term.kind == Kind::kBoolean ? term.payload : static_cast<uint64_t>(term.signed_value());
}

Term TermOfWord(Kind kind, uint64_t word) {
  if (kind == Kind::kDouble) return Term::Double(std::bit_cast<double>(word));
  if (kind == Kind::kBoolean) return Term::Boolean(word != 0);
  return Term::Signed(kind, static_cast<int64_t>(word));
}

template <class T>
T ItemAt(std::string_view bytes, size_t index) {
  T item;
  std::memcpy(&item, bytes.data() + index * sizeof item, sizeof item);
  return item;
}

template <class T>
void AssignItems(const Buffer<T>& items, std::string& bytes) {
  bytes.assign(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
}

// What the values of one part share: a kind and an annotation.
using PartKey = std::pair<Kind, std::string_view>;

PartKey PartKeyOf(Term term) {
  return {term.kind, HasText(term.kind) ? term.text().annotation() : std::string_view()};
}

class PartBuilder {
 public:
  explicit PartBuilder(PartKey key) : key_(std::move(key)) {}

  const PartKey& key() const { return key_; }
  uint32_t size() const { return key_.first == Kind::kUnbound ? 1 : payloads_.size(); }

  // Returns the number of the term's value within the part.
  uint32_t Add(Term term) {
    if (!term.bound()) return 0;
    if (HasText(term.kind) && (repeats_ || size() < kTextsToFindRepeat)) {
      const auto [entry, is_new] = numbers_.try_emplace(term, size());
      repeats_ |= !is_new;
      if (!is_new) return entry->second;
    }
    payloads_.push_back(term.payload);
    return size() - 1;
  }

  void Finish(v1::Array::Part& part) {
    const auto [kind, annotation] = key_;
    part.set_type(static_cast<v1::Array::Type>(kind));
    part.set_annotation(std::string(annotation));
    std::string& values = *part.mutable_values();
    if (!HasText(kind)) {
      for (uint64_t& payload : payloads_) payload = WordOfTerm({kind, payload});
      AssignItems(payloads_, values);
      return;
    }
    const auto text = [&](size_t i) { return Term{kind, payloads_[i]}.text().value(); };
    Buffer<uint32_t> offsets(size() + 1);
    offsets[0] = 0;
    for (size_t i = 0; i < size(); ++i) offsets[i + 1] = offsets[i] + text(i).size();
    values.resize(offsets[size()]);
    for (size_t i = 0; i < size(); ++i) std::ranges::copy(text(i), values.data() + offsets[i]);
    AssignItems(offsets, *part.mutable_offsets());
  }

 private:
  PartKey key_;
  Buffer<uint64_t> payloads_;
  absl::flat_hash_map<Term, uint32_t, TermHash> numbers_;
  bool repeats_ = false;
};

// Bounds the memory that one message's text takes, once each value and each row has its own copy.
class TextAllowance {
 public:
  Status Take(size_t bytes) {
    taken_ += bytes;
    if (taken_ <= kMostBytes) return OkStatus();
    return InvalidArgument("the message's text, with its repeats, passes {} MiB", kMostBytes >> 20);
  }

 private:
  static constexpr size_t kMostBytes = size_t{2} * limits::kGrpcMessageBytes;
  size_t taken_ = 0;
};

Status ReadTextPart(const v1::Array::Part& part, TextAllowance& allowance, Column& values) {
  const std::string_view characters = part.values();
  const size_t offsets = part.offsets().size() / sizeof(uint32_t);
  if (offsets == 0 || part.offsets().size() % sizeof(uint32_t) != 0) {
    return InvalidArgument("text needs 32-bit offsets, one more than it has values");
  }
  for (size_t i = 1; i < offsets; ++i) {
    const auto begin = ItemAt<uint32_t>(part.offsets(), i - 1);
    const auto end = ItemAt<uint32_t>(part.offsets(), i);
    if (begin > end || end > characters.size()) {
      return InvalidArgument("offset {} descends or is past the end of the text", i);
    }
    HG_RETURN_IF_ERROR(allowance.Take(Text::Footprint(end - begin + part.annotation().size())));
    values.Append(values.arena().Make(static_cast<Kind>(part.type()),
                                      characters.substr(begin, end - begin), part.annotation()));
  }
  return OkStatus();
}

Status ReadArrayPart(const v1::Array::Part& part, TextAllowance& allowance, Column& values) {
  if (!v1::Array::Type_IsValid(part.type())) {
    return InvalidArgument("'type' has a value that this server does not know");
  }
  const auto kind = static_cast<Kind>(part.type());
  if (HasText(kind)) return ReadTextPart(part, allowance, values);
  if (kind == Kind::kUnbound) {
    values.Append({});
    return OkStatus();
  }
  if (part.values().size() % sizeof(uint64_t) != 0) {
    return InvalidArgument("each value of this type takes 8 bytes");
  }
  for (size_t i = 0; i < part.values().size() / sizeof(uint64_t); ++i) {
    values.Append(TermOfWord(kind, ItemAt<uint64_t>(part.values(), i)));
  }
  return OkStatus();
}

StatusOr<Column> DecodeArray(const v1::Array& array, size_t count, TextAllowance& allowance) {
  Column values;
  for (const v1::Array::Part& part : array.parts()) {
    HG_RETURN_IF_ERROR(ReadArrayPart(part, allowance, values));
  }
  const std::string_view indices = array.indices();
  if (indices.empty() && values.size() == count) return values;
  if (indices.empty() ? values.size() != 1 : indices.size() != count * sizeof(uint32_t)) {
    return InvalidArgument("it does not have {} rows", count);
  }
  Selection rows(count);
  for (size_t row = 0; row < count; ++row) {
    rows[row] = indices.empty() ? 0 : ItemAt<uint32_t>(indices, row);
    if (rows[row] >= values.size()) {
      return InvalidArgument("the index of row {} is past its {} values", row + 1, values.size());
    }
    const Term term = values[rows[row]];
    if (HasText(term.kind)) HG_RETURN_IF_ERROR(allowance.Take(term.text().footprint()));
  }
  return values.Gather(rows);
}

}  // namespace

void EncodeArray(const Column& column, size_t begin, size_t end, v1::Array& array) {
  const size_t count = end - begin;
  std::vector<PartBuilder> parts;
  absl::flat_hash_map<PartKey, uint32_t> part_numbers;
  Buffer<uint32_t> part_of_row(count);
  Buffer<uint32_t> indices(count);
  uint32_t current = 0;
  for (size_t row = 0; row < count; ++row) {
    const Term term = column[begin + row];
    if (const PartKey key = PartKeyOf(term); parts.empty() || key != parts[current].key()) {
      current = part_numbers.try_emplace(key, parts.size()).first->second;
      if (current == parts.size()) parts.emplace_back(key);
    }
    part_of_row[row] = current;
    indices[row] = parts[current].Add(term);
  }

  std::vector<uint32_t> starts = {0};
  for (PartBuilder& part : parts) {
    starts.push_back(starts.back() + part.size());
    part.Finish(*array.add_parts());
  }
  if (parts.size() == 1 && (starts.back() == count || starts.back() == 1)) return;
  for (size_t row = 0; row < count; ++row) indices[row] += starts[part_of_row[row]];
  AssignItems(indices, *array.mutable_indices());
}

StatusOr<Quads> QuadsOfArrays(const v1::Result_Rows& rows) {
  Quads quads;
  const std::array columns = {std::pair(&quads.subjects, "the array of subjects"),
                              std::pair(&quads.predicates, "the array of predicates"),
                              std::pair(&quads.objects, "the array of objects"),
                              std::pair(&quads.graphs, "the array of graphs")};
  if (std::cmp_not_equal(rows.arrays_size(), columns.size()) || rows.count() > kMostArrayRows) {
    return InvalidArgument("a load's message takes four arrays of at most {} rows", kMostArrayRows);
  }
  TextAllowance allowance;
  for (int i = 0; const auto& [column, name] : columns) {
    StatusOr<Column> decoded = DecodeArray(rows.arrays(i++), rows.count(), allowance);
    HG_RETURN_IF_ERROR(WithContext(decoded.status(), name));
    *column = *std::move(decoded);
  }
  return quads;
}

}  // namespace hopgraph
