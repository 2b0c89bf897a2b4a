#include "dql_write/schema_check.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/buffer.h"
#include "base/sort.h"
#include "catalog/conversion.h"
#include "catalog/write_rules.h"
#include "dql_write/stored_edges.h"
#include "term/literal.h"
#include "term/uid.h"

namespace hopgraph::dql {
namespace {

constexpr std::string_view kChecking = "checking the stored values";

std::string TypeText(const PredicateSchema& predicate) {
  return predicate.list ? fmt::format("[{}]", NameOf(predicate.type))
                        : std::string(NameOf(predicate.type));
}

// Remembers pairs of terms, to find one that comes twice.
class SeenPairs {
 public:
  explicit SeenPairs(MemoryBudget& budget) : memory_(budget) {}

  // False if it has come before.
  StatusOr<bool> Add(Term first, Term second) {
    if (pairs_.contains({first, second})) return false;
    pairs_.emplace(text_.Copy(first), text_.Copy(second));
    // While the table doubles, the old one and the new one both exist.
    const size_t bytes = 3 * pairs_.capacity() * sizeof(Pair) + text_.bytes();
    if (bytes > memory_.bytes()) {
      HG_RETURN_IF_ERROR(WithContext(memory_.Resize(bytes), kChecking));
    }
    return true;
  }

 private:
  using Pair = std::pair<Term, Term>;
  struct PairHash {
    size_t operator()(const Pair& pair) const {
      return MixBits(Hash(pair.first)) ^ Hash(pair.second);
    }
  };

  Reservation memory_;
  TextArena text_;
  absl::flat_hash_set<Pair, PairHash> pairs_;
};

Status CheckTypeChange(Engine& engine, const PredicateSchema& before,
                       const PredicateSchema& after) {
  const auto differ_in = [&](ValueType type) {
    return (before.type == type) != (after.type == type);
  };
  if (!differ_in(ValueType::kPassword) && !differ_in(ValueType::kUid) &&
      !(before.list && !after.list)) {
    return OkStatus();
  }
  HG_ASSIGN_OR_RETURN(const OwnedTerm stored, AnyObject(engine, after.id));
  if (!stored.get().bound()) return OkStatus();
  return InvalidArgument("'{}' cannot change from {} to {} while it has data; drop it first",
                         after.name, TypeText(before), TypeText(after));
}

// An open predicate may hold anything, so its statements decide.
Status CheckOpenData(Engine& engine, const PredicateSchema& predicate) {
  const auto refuse = [&](std::string_view reason) {
    return InvalidArgument("'{}' cannot become {}, as {}", predicate.name, TypeText(predicate),
                           reason);
  };
  SeenPairs places(engine.context().budget());
  return VisitEdges(engine, {.predicate = predicate.id}, [&](Term subject, Term object) -> Status {
    if (predicate.type == ValueType::kPassword) return refuse("it has data");
    if (object.is_literal() == (predicate.type == ValueType::kUid)) {
      return refuse(object.is_literal() ? "it holds values" : "it holds nodes");
    }
    if (predicate.list) return OkStatus();
    TextArena arena;
    HG_ASSIGN_OR_RETURN(const bool first,
                        places.Add(subject, ReplacedLanguage(predicate, object, arena)));
    if (first) return OkStatus();
    std::string uid;
    AppendUid(subject.payload, uid);
    return refuse(fmt::format("the node {} has several", uid));
  });
}

// Equal terms have equal fingerprints. Hash has too few bits of a text to tell millions apart.
uint64_t Fingerprint(Term term) {
  return HasText(term.kind) ? std::hash<std::string_view>()(term.text().value()) : Hash(term);
}

// Visits the stored values that convert to the predicate's type, as they are converted.
Status VisitValues(Engine& engine, const PredicateSchema& predicate,
                   absl::FunctionRef<Status(Term)> visit) {
  return VisitEdges(engine, {.predicate = predicate.id}, [&](Term, Term stored) {
    TextArena arena;
    const StatusOr<Term> value = Convert(stored, predicate.type, arena);
    return value.ok() ? visit(*value) : OkStatus();
  });
}

// Sorts the values' fingerprints, and compares only the values that share one.
Status CheckNoDuplicates(Engine& engine, const PredicateSchema& predicate) {
  Reservation memory(engine.context().budget());
  Buffer<WideKey> prints;
  HG_RETURN_IF_ERROR(VisitValues(engine, predicate, [&](Term value) {
    if (prints.size() == prints.capacity()) {
      // While the array doubles, the old one and the new one both exist.
      HG_RETURN_IF_ERROR(
          WithContext(memory.Resize(3 * prints.size() * sizeof(WideKey)), kChecking));
    }
    prints.push_back({.low = prints.size(), .high = Fingerprint(value)});
    return OkStatus();
  }));
  HG_RETURN_IF_ERROR(SortWideKeys(engine.context(), prints));
  size_t shared = 0;
  for (size_t i = 1; i < prints.size(); ++i) {
    if (prints[i].high == prints[i - 1].high) prints[shared++] = prints[i];
  }
  if (shared == 0) return OkStatus();
  prints.resize(shared);

  SeenPairs values(engine.context().budget());
  return VisitValues(engine, predicate, [&](Term value) -> Status {
    if (!std::ranges::binary_search(prints, Fingerprint(value), {}, &WideKey::high)) {
      return OkStatus();
    }
    HG_ASSIGN_OR_RETURN(const bool first, values.Add(value, {}));
    if (first) return OkStatus();
    LexicalBuffer buffer;
    return InvalidArgument("'{}' cannot be @unique, as there are duplicates of the value [{}]",
                           predicate.name, Lexical(value, buffer));
  });
}

Status CheckPredicate(Engine& engine, const PredicateSchema& after) {
  const PredicateSchema* before = engine.schema().Find(after.name);
  HG_RETURN_IF_ERROR(before != nullptr ? CheckTypeChange(engine, *before, after)
                                       : CheckOpenData(engine, after));
  const bool was_unique = before != nullptr && before->unique && before->type == after.type;
  return after.unique && !was_unique ? CheckNoDuplicates(engine, after) : OkStatus();
}

StatusOr<bool> IsOpen(Engine& engine, std::string_view name) {
  const Column iri = Column::Repeat(OwnedTerm::Name(IriOfPredicate(name)), 1);
  HG_ASSIGN_OR_RETURN(const Column id,
                      engine.names().ToIds(engine.context(), iri, engine.id_limit()));
  if (id.kind(0) != Kind::kNode) return false;
  HG_ASSIGN_OR_RETURN(const OwnedTerm stored, AnyObject(engine, id[0].payload));
  return stored.get().bound();
}

Status CheckFields(Engine& engine, const SchemaChange& change) {
  absl::flat_hash_set<std::string_view> declared;
  for (const PredicateSchema& predicate : change.predicates) declared.insert(predicate.name);
  for (const TypeSchema& type : change.types) {
    for (std::string_view field : type.fields) {
      if (field.starts_with('~')) field.remove_prefix(1);
      if (declared.contains(field) || engine.schema().Find(field) != nullptr) continue;
      HG_ASSIGN_OR_RETURN(const bool open, IsOpen(engine, field));
      if (open) continue;
      return InvalidArgument("the schema has no predicate for the field '{}' of the type '{}'",
                             field, type.name);
    }
  }
  return OkStatus();
}

}  // namespace

Status CheckDeclarations(Engine& engine, const SchemaChange& change) {
  for (const PredicateSchema& predicate : change.predicates) {
    // Whatever SPARQL may have left there, DQL cannot do without it.
    if (predicate.name != kTypePredicate) HG_RETURN_IF_ERROR(CheckPredicate(engine, predicate));
  }
  return CheckFields(engine, change);
}

}  // namespace hopgraph::dql
