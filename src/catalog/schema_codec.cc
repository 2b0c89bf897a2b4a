#include "catalog/schema_codec.h"

#include <array>

namespace hopgraph {
namespace {

// In the order of their bits on disk.
constexpr std::array kPredicateFlags = {
    &PredicateSchema::list,     &PredicateSchema::inferred,    &PredicateSchema::reverse,
    &PredicateSchema::count,    &PredicateSchema::upsert,      &PredicateSchema::unique,
    &PredicateSchema::language, &PredicateSchema::no_conflict, &PredicateSchema::needs_conversion};

void PutStrings(std::string& out, const std::vector<std::string>& strings) {
  PutVarint(out, strings.size());
  for (const std::string& string : strings) PutSized(out, string);
}

// Reads a count, and then calls `read` that many times.
template <class Read>
auto ReadCounted(ByteReader& in, Read read) {
  std::vector<decltype(read(in))> items;
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) items.push_back(read(in));
  return items;
}

std::string ReadString(ByteReader& in) { return std::string(in.Sized()); }

void PutPredicate(std::string& out, const PredicateSchema& predicate) {
  PutSized(out, predicate.name);
  PutVarint(out, predicate.id);
  out.push_back(static_cast<char>(predicate.type));
  uint64_t flags = 0;
  for (size_t bit = 0; bit < kPredicateFlags.size(); ++bit) {
    if (predicate.*kPredicateFlags[bit]) flags |= uint64_t{1} << bit;
  }
  PutVarint(out, flags);
  PutVarint(out, predicate.indexes.size());
  for (const IndexSchema& index : predicate.indexes) {
    out.push_back(static_cast<char>(index.tokenizer));
    PutVarint(out, index.options.size());
    for (const auto& [name, value] : index.options) {
      PutSized(out, name);
      PutSized(out, value);
    }
    out.push_back(index.ready ? 1 : 0);
  }
}

IndexSchema ReadIndexSchema(ByteReader& in) {
  const auto read_option = [](ByteReader& option) {
    return std::pair<std::string, std::string>{ReadString(option), ReadString(option)};
  };
  const auto tokenizer = static_cast<Tokenizer>(in.Byte());
  if (FindTokenizer(NameOf(tokenizer)) != tokenizer) in.Fail();
  return {tokenizer, ReadCounted(in, read_option), in.Byte() != 0};
}

PredicateSchema ReadPredicate(ByteReader& in) {
  PredicateSchema predicate{ReadString(in), in.Varint(), static_cast<ValueType>(in.Byte())};
  if (predicate.type > ValueType::kBinary) in.Fail();
  const uint64_t flags = in.Varint();
  for (size_t bit = 0; bit < kPredicateFlags.size(); ++bit) {
    predicate.*kPredicateFlags[bit] = (flags >> bit & 1) != 0;
  }
  predicate.indexes = ReadCounted(in, ReadIndexSchema);
  return predicate;
}

TypeSchema ReadType(ByteReader& in) { return {ReadString(in), ReadCounted(in, ReadString)}; }

}  // namespace

void EncodeSchemaChange(const SchemaChange& change, std::string& out) {
  out.push_back(change.drop_all ? 1 : 0);
  PutStrings(out, change.dropped_predicates);
  PutStrings(out, change.dropped_types);
  PutVarint(out, change.predicates.size());
  for (const PredicateSchema& predicate : change.predicates) PutPredicate(out, predicate);
  PutVarint(out, change.types.size());
  for (const TypeSchema& type : change.types) {
    PutSized(out, type.name);
    PutStrings(out, type.fields);
  }
}

SchemaChange DecodeSchemaChange(ByteReader& in) {
  return {in.Byte() != 0, ReadCounted(in, ReadString), ReadCounted(in, ReadString),
          ReadCounted(in, ReadPredicate), ReadCounted(in, ReadType)};
}

}  // namespace hopgraph
