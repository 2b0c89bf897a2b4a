#include "coordinator/single_values.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/interruptible_sort.h"
#include "catalog/write_rules.h"

namespace hopgraph {
namespace {

// A record is a predicate and a language, which make its place, and then the value's hash.
constexpr size_t kValueHashBytes = 8;

std::string_view PlaceOf(std::string_view record) {
  return record.substr(0, record.size() - kValueHashBytes);
}

// Empties `records`, which are those of one subject.
Status CheckSubject(const SchemaView& schema, std::vector<std::string>& records) {
  std::ranges::sort(records);
  const auto clash = std::ranges::adjacent_find(
      records, [](const auto& a, const auto& b) { return a != b && PlaceOf(a) == PlaceOf(b); });
  if (clash != records.end()) return SeveralValues(*schema.Find(ByteReader(*clash).Varint()));
  records.clear();
  return OkStatus();
}

}  // namespace

Status SingleValueCheck::Open() {
  constexpr size_t kMostBytes = 64 << 20;
  constexpr size_t kPiecesInMemory = 4096;
  const size_t bytes = std::min(context_.budget().limit() / 32, kMostBytes);
  HG_RETURN_IF_ERROR(memory_.Resize(bytes));
  HG_ASSIGN_OR_RETURN(std::shared_ptr<ScratchFile> file, ScratchFile::Create());
  sorter_.emplace(loader::SpillWriter(std::move(file), bytes / kPiecesInMemory), bytes);
  return OkStatus();
}

Status SingleValueCheck::Note(const SchemaView& schema, const WriteSet& writes) {
  std::string record;
  TextArena languages;
  for (const auto& [id, tablet] : writes.tablets) {
    const PredicateSchema* predicate = schema.Find(id);
    if (predicate == nullptr || predicate->list) continue;
    const std::lock_guard lock(mutex_);
    if (!sorter_) HG_RETURN_IF_ERROR(Open());
    const Statements& inserted = tablet.inserted;
    for (size_t row = 0, end = inserted.DefaultGraphSize(); row < end; ++row) {
      const Term language = ReplacedLanguage(*predicate, inserted.objects[row], languages);
      PutVarint(record.erase(), id);
      PutSized(record, language.bound() ? language.text().value() : "");
      PutBigEndian(record, Hash(inserted.objects[row]), kValueHashBytes);
      HG_RETURN_IF_ERROR(sorter_->Add(inserted.subjects[row].payload, record));
    }
  }
  return OkStatus();
}

Status SingleValueCheck::Finish(const SchemaView& schema) {
  if (!sorter_) return OkStatus();
  Pace pace(&context_);
  NodeId current = 0;
  std::vector<std::string> records;
  HG_RETURN_IF_ERROR(sorter_->Drain([&](NodeId subject, std::string_view record) -> Status {
    if (std::exchange(current, subject) != subject)
      HG_RETURN_IF_ERROR(CheckSubject(schema, records));
    records.emplace_back(record);
    return pace.Step();
  }));
  return CheckSubject(schema, records);
}

}  // namespace hopgraph
