#include "loader/dgraph_reader.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/parallel.h"
#include "catalog/conversion.h"
#include "catalog/password.h"
#include "catalog/write_rules.h"
#include "dql/parser.h"
#include "formats/chunk_reader.h"
#include "index/vector.h"
#include "loader/dgraph_chunk.h"
#include "term/iri.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

using loader::PlacedFault;

// Keeps the objects that have no uid apart from labels such as "_:dg.1" in the file itself.
constexpr uint64_t kFirstAnonymous = uint64_t{1} << 62;

// Lets chunks through a step one at a time, in their order. Every chunk must pass.
class Turnstile {
 public:
  template <class Step>
  Status Pass(uint64_t chunk, Step step) {
    std::unique_lock lock(mutex_);
    passed_.wait(lock, [&] { return next_ == chunk; });
    Status status = step();
    ++next_;
    passed_.notify_all();
    return status;
  }

 private:
  std::mutex mutex_;
  std::condition_variable passed_;
  uint64_t next_ = 0;
};

// What becomes of the statements of one predicate.
struct Treatment {
  const PredicateSchema* schema = nullptr;  // Null if it is open.
  bool skipped = false;
  bool gives_types = false;
};

struct Treatments {
  std::vector<Treatment> distinct;
  Selection of_row;
};

StatusOr<Treatments> Treat(const dql::Edges& edges, LoadSchema& schema) {
  Treatments treatments;
  absl::flat_hash_map<Term, uint32_t, TermHash> numbers;
  for (size_t row = 0; row < edges.size(); ++row) {
    const auto [entry, added] = numbers.try_emplace(edges.predicates[row], numbers.size());
    treatments.of_row.push_back(entry->second);
    if (!added) continue;
    const std::string_view name = entry->first.text().value();
    Treatment& treatment = treatments.distinct.emplace_back(
        Treatment{.skipped = dql::IsReservedName(name), .gives_types = name == kTypePredicate});
    if (treatment.skipped) continue;
    HG_ASSIGN_OR_RETURN(treatment.schema, schema.Meet(edges, row));
  }
  return treatments;
}

// Unbound for a statement that is left out.
StatusOr<Term> StoredObject(const Treatment& treatment, Term object, TextArena& arena) {
  const PredicateSchema* schema = treatment.schema;
  const bool is_text = object.kind == Kind::kString;
  if (treatment.skipped ||
      (treatment.gives_types && is_text && dql::IsReservedName(object.text().value()))) {
    return Term{};
  }
  if (schema == nullptr) {
    if (TypeOf(object) != ValueType::kPassword) return object;
    return InvalidArgument("a password needs a predicate of the type password");
  }
  if (schema->type == ValueType::kUid && !object.is_literal()) return object;
  // A JSON export gives a hash as it gives any text.
  if (schema->type == ValueType::kPassword && is_text && IsPasswordHash(object.text().value())) {
    object = arena.Make(Kind::kTyped, object.text().value(), datatype::kPassword);
  }
  return ConformValue(*schema, object, arena);
}

// JSON can give Dgraph an IRI only as the label "_:<iri>".
Term LoadedNode(Term term, bool new_uids, TextArena& arena) {
  if (term.kind == Kind::kNode && new_uids) {
    std::string label = "_:<";
    AppendUid(term.payload, label);
    return arena.Make(Kind::kName, label + '>');
  }
  if (term.kind != Kind::kName) return term;
  const std::string_view name = term.text().value();
  if (!name.starts_with("_:<") || !name.ends_with('>')) return term;
  const std::string_view iri = name.substr(3, name.size() - 4);
  return IsAbsoluteIri(iri) && CheckIri(iri).ok() ? arena.Make(Kind::kName, iri) : term;
}

}  // namespace

// The reading of one document.
class DgraphReader::Pass {
 public:
  Pass(DgraphReader& reader, ByteSource& source, const DgraphDocument& document)
      : reader_(reader),
        document_(document),
        chunks_(source, reader.options_.chunk_bytes,
                is_json() ? loader::JsonRecords::FindCut : CutAfterLastLine) {}

  StatusOr<uint64_t> Run() {
    HG_RETURN_IF_ERROR(ParallelFor(CoreCount(), [this](size_t /*worker*/) {
      Buffer<char> bytes;
      while (std::optional<Job> job = NextJob(bytes)) HG_RETURN_IF_ERROR(Process(*job));
      return OkStatus();
    }));
    return statements_;
  }

 private:
  struct Job {
    uint64_t number;
    uint64_t offset;  // Among the bytes of all documents.
    loader::DgraphChunk chunk;
    Status failure;  // Ends the reading, after this chunk's faults.
  };

  bool is_json() const { return document_.format == DgraphFormat::kJson; }

  std::optional<Job> NextJob(Buffer<char>& bytes) {
    const std::lock_guard lock(read_mutex_);
    if (stopping_ || chunks_.exhausted()) return std::nullopt;
    Status failure = chunks_.Next(bytes);
    if (!failure.ok()) failure = ReadError(document_.name, position_, failure);
    const std::string_view text = failure.ok() ? AsText(bytes) : "";
    std::vector<std::string_view> objects;
    if (failure.ok() && is_json()) {
      if (const auto fault = records_.Split(text, position_, chunks_.exhausted(), objects)) {
        failure = SyntaxError(document_.name, fault->position, fault->cause);
      }
    }
    if (!failure.ok()) stopping_ = true;
    const TextPosition start = position_;
    position_.Advance(text);
    const uint64_t offset = std::exchange(reader_.bytes_read_, reader_.bytes_read_ + text.size());
    return Job{jobs_++,
               offset,
               {document_.format, text, start, std::move(objects), kFirstAnonymous + offset},
               failure};
  }

  Status Process(Job& job) {
    std::vector<PlacedFault> faults;
    const dql::Edges parsed = job.chunk.Parse(document_.on_bad_line != nullptr, faults);
    dql::Edges edges;
    Treatments treatments;
    Status status = inferring_.Pass(job.number, [&]() -> Status {
      HG_ASSIGN_OR_RETURN(treatments, Treat(parsed, reader_.schema_));
      return OkStatus();
    });
    if (status.ok()) edges = Conform(parsed, treatments, job.chunk, faults);
    status.Update(job.failure);
    // No statement is as short as one byte, so offsets leave room for the rows.
    const auto emit = [&] {
      statements_ += edges.size();
      return edges.size() == 0 ? OkStatus() : reader_.emit_(std::move(edges), job.offset);
    };
    const bool in_order = reader_.options_.in_order;
    status = reporting_.Pass(job.number, [&] {
      if (status_.ok()) status_ = Report(faults);
      status_.Update(status);
      if (status_.ok() && in_order) status_ = emit();
      return status_;
    });
    if (status.ok() && !in_order) status = emit();
    if (!status.ok()) stopping_ = true;
    return status;
  }

  dql::Edges Conform(const dql::Edges& parsed, const Treatments& treatments,
                     loader::DgraphChunk& chunk, std::vector<PlacedFault>& faults) {
    using dql::Edges;
    Edges edges;
    TextArena& arena = edges.objects.arena();
    const bool new_uids = reader_.options_.new_uids;
    for (size_t row = 0; row < parsed.size(); ++row) {
      const Treatment& treatment = treatments.distinct[treatments.of_row[row]];
      StatusOr<Term> object = StoredObject(treatment, parsed.objects[row], arena);
      if (object.ok() && object->kind == Kind::kTyped && treatment.schema != nullptr) {
        if (Status size = CheckVectorSize(*treatment.schema, *object); !size.ok()) object = size;
      }
      if (!object.ok()) {
        faults.push_back({chunk.PlaceOf(parsed, row), std::string(Message(object.status()))});
        if (!document_.on_bad_line) break;
      } else if (object->bound()) {
        edges.subjects.Append(LoadedNode(parsed.subjects[row], new_uids, arena));
        edges.predicates.Append(parsed.predicates[row]);
        edges.objects.Append(LoadedNode(*object, new_uids, arena));
        edges.facets.Append(parsed.facets[row]);
        edges.types.push_back(parsed.types[row]);
      }
    }
    edges.languages = Column::Repeat({}, edges.size());
    edges.lines.resize(edges.size());
    for (const auto column :
         {&Edges::subjects, &Edges::predicates, &Edges::objects, &Edges::facets}) {
      (edges.*column).RetainOwnersOf(parsed.*column);
    }
    edges.subjects.RetainOwnersOf(edges.objects);
    return edges;
  }

  // The vectors under one index have one size.
  Status CheckVectorSize(const PredicateSchema& predicate, Term value) {
    thread_local std::vector<float> vector;
    if (predicate.Index(Tokenizer::kHnsw) == nullptr || !ReadVector(value, vector) ||
        vector.empty()) {
      return OkStatus();
    }
    const std::lock_guard lock(reader_.vector_mutex_);
    const size_t size = reader_.vector_sizes_.try_emplace(&predicate, vector.size()).first->second;
    if (size == vector.size()) return OkStatus();
    return InvalidArgument("other vectors of '{}' have {} dimensions, and this one has {}",
                           predicate.name, size, vector.size());
  }

  Status Report(std::vector<PlacedFault>& faults) const {
    std::ranges::stable_sort(faults, {}, [](const PlacedFault& fault) {
      return std::pair(fault.position.line, fault.position.column);
    });
    for (const auto& [position, cause] : faults) {
      const Status error = SyntaxError(document_.name, position, cause);
      HG_RETURN_IF_ERROR(document_.on_bad_line ? document_.on_bad_line(error) : error);
    }
    return OkStatus();
  }

  DgraphReader& reader_;
  const DgraphDocument& document_;
  std::atomic<bool> stopping_ = false;
  std::atomic<uint64_t> statements_ = 0;

  std::mutex read_mutex_;  // Guards the next four, and the reader's count of bytes.
  ChunkReader chunks_;
  loader::JsonRecords records_;
  TextPosition position_;
  uint64_t jobs_ = 0;

  Turnstile inferring_;
  Turnstile reporting_;
  Status status_;  // Used within reporting_.
};

StatusOr<uint64_t> DgraphReader::Read(ByteSource& source, const DgraphDocument& document) {
  return Pass(*this, source, document).Run();
}

}  // namespace hopgraph
