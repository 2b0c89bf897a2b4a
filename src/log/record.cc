#include "log/record.h"

#include <xxhash.h>

namespace hopgraph {
namespace {

constexpr uint8_t kVersion = 1;
constexpr size_t kHashBytes = 8;
constexpr int kSizeBytes = 6;

uint64_t HashOf(std::string_view record) {
  return XXH3_64bits(record.data() + kHashBytes, record.size() - kHashBytes);
}

}  // namespace

std::string EncodePosition(const LogPosition& position) {
  std::string out;
  for (const uint64_t field :
       {position.incarnation, position.index, position.hash, position.bytes}) {
    PutBigEndian(out, field);
  }
  return out;
}

LogPosition DecodePosition(ByteReader& in) {
  return {in.BigEndian(), in.BigEndian(), in.BigEndian(), in.BigEndian()};
}

std::string MakeRecord(LogPosition& tail, uint8_t flags, std::string_view payload) {
  std::string record(kHashBytes, '\0');
  record.reserve(Record::kHeaderBytes + payload.size());
  PutBigEndian(record, tail.incarnation);
  PutBigEndian(record, ++tail.index);
  PutBigEndian(record, tail.hash);
  record.push_back(kVersion);
  record.push_back(static_cast<char>(flags));
  PutBigEndian(record, payload.size(), kSizeBytes);
  record.append(payload);
  tail.hash = HashOf(record);
  tail.bytes += record.size();
  std::string hash;
  PutBigEndian(hash, tail.hash);
  record.replace(0, kHashBytes, hash);
  return record;
}

std::optional<Record> ParseRecord(std::string_view bytes) {
  ByteReader in(bytes);
  const Record record{.hash = in.BigEndian(),
                      .incarnation = in.BigEndian(),
                      .index = in.BigEndian(),
                      .previous_hash = in.BigEndian(),
                      .version = in.Byte(),
                      .flags = in.Byte(),
                      .payload = in.Bytes(in.BigEndian(kSizeBytes))};
  if (!in.ok() || record.hash != HashOf(bytes.substr(0, record.size()))) return std::nullopt;
  return record;
}

Status Advance(LogPosition& tail, const Record& record) {
  if (record.version != kVersion) {
    return FailedPrecondition("record {} has format {}, which needs a newer release of hopgraph",
                              record.index, record.version);
  }
  if (tail.incarnation != 0 && record.incarnation != tail.incarnation) {
    return DataLoss("record {} belongs to another store's log", record.index);
  }
  if (record.index != tail.index + 1) return DataLoss("record {} is missing", tail.index + 1);
  if (record.previous_hash != tail.hash) {
    return DataLoss("record {} does not continue the history applied here", record.index);
  }
  tail = {record.incarnation, record.index, record.hash, tail.bytes + record.size()};
  return OkStatus();
}

}  // namespace hopgraph
