#include "cluster/wire.h"

#include <bit>

#include "catalog/schema_codec.h"
#include "term/column_codec.h"

namespace hopgraph {

std::string Pack(const Column& terms) {
  std::string out;
  EncodeColumn(terms, out);
  return out;
}

StatusOr<Column> UnpackColumn(std::string_view bytes) {
  ByteReader in(bytes);
  return DecodeColumn(in);
}

std::string Pack(const WriteSet& writes) {
  std::string out;
  EncodeWriteSet(writes, out);
  return out;
}

StatusOr<WriteSet> UnpackWrites(std::string_view bytes) {
  ByteReader in(bytes);
  return DecodeWriteSet(in);
}

std::string Pack(const ReadSet& reads) {
  std::string out(1, reads.everything ? 1 : 0);
  PutVarint(out, reads.schema_epoch);
  PutVarint(out, reads.predicates.size());
  for (const NodeId predicate : reads.predicates) PutVarint(out, predicate);
  for (const auto& [predicate, subject] : reads.subjects) {
    PutVarint(out, predicate);
    PutVarint(out, subject);
  }
  return out;
}

StatusOr<ReadSet> UnpackReads(std::string_view bytes) {
  ByteReader in(bytes);
  ReadSet reads{.everything = in.Byte() != 0};
  reads.schema_epoch = in.Varint();
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
    reads.predicates.push_back(in.Varint());
  }
  while (!in.rest().empty()) {
    const NodeId predicate = in.Varint();
    reads.subjects.emplace_back(predicate, in.Varint());
  }
  if (!in.ok()) return DataLoss("a read set is cut short");
  return reads;
}

std::string Pack(const SchemaChange& change) {
  std::string out;
  EncodeSchemaChange(change, out);
  return out;
}

StatusOr<SchemaChange> UnpackSchemaChange(std::string_view bytes) {
  ByteReader in(bytes);
  SchemaChange change = DecodeSchemaChange(in);
  if (!in.ok()) return DataLoss("a schema change is cut short or damaged");
  return change;
}

std::string Pack(const TabletStatistics& statistics) {
  std::string out;
  for (const FamilyStatistics& family : statistics.families) {
    PutVarint(out, family.entries);
    PutVarint(out, family.keys);
    PutVarint(out, std::bit_cast<uint64_t>(family.squared_sizes));
    PutVarint(out, family.key_kinds);
    Column heavy_keys;
    for (const KeyCount& heavy : family.heavy_hitters) heavy_keys.Append(heavy.key.get());
    EncodeColumn(heavy_keys, out);
    for (const KeyCount& heavy : family.heavy_hitters) PutVarint(out, heavy.entries);
    Column quantiles;
    for (const Term key : family.quantiles) quantiles.Append(key);
    EncodeColumn(quantiles, out);
  }
  return out;
}

StatusOr<std::shared_ptr<const TabletStatistics>> UnpackStatistics(std::string_view bytes) {
  ByteReader in(bytes);
  auto statistics = std::make_shared<TabletStatistics>();
  for (FamilyStatistics& family : statistics->families) {
    family.entries = in.Varint();
    family.keys = in.Varint();
    family.squared_sizes = std::bit_cast<double>(in.Varint());
    family.key_kinds = static_cast<KindSet>(in.Varint());
    HG_ASSIGN_OR_RETURN(const Column heavy_keys, DecodeColumn(in));
    for (size_t row = 0; row < heavy_keys.size(); ++row) {
      family.heavy_hitters.push_back({OwnedTerm(heavy_keys[row]), in.Varint()});
    }
    HG_ASSIGN_OR_RETURN(const Column quantiles, DecodeColumn(in));
    for (size_t row = 0; row < quantiles.size(); ++row) {
      if (HasText(quantiles[row].kind)) return DataLoss("a quantile of the statistics is text");
      family.quantiles.push_back(quantiles[row]);
    }
  }
  return statistics;
}

}  // namespace hopgraph
