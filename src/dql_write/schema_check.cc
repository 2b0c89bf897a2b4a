#include "dql_write/schema_check.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "catalog/conversion.h"
#include "catalog/write_rules.h"
#include "dql_write/stored_edges.h"
#include "term/literal.h"
#include "term/uid.h"

namespace hopgraph::dql {
namespace {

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
      HG_RETURN_IF_ERROR(WithContext(memory_.Resize(bytes), "checking the stored values"));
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

Status CheckNoDuplicates(Engine& engine, const PredicateSchema& predicate) {
  SeenPairs values(engine.context().budget());
  return VisitEdges(engine, {.predicate = predicate.id}, [&](Term, Term stored) -> Status {
    TextArena arena;
    const StatusOr<Term> value = Convert(stored, predicate.type, arena);
    if (!value.ok()) return OkStatus();
    HG_ASSIGN_OR_RETURN(const bool first, values.Add(*value, {}));
    if (first) return OkStatus();
    LexicalBuffer buffer;
    return InvalidArgument("'{}' cannot be @unique, as there are duplicates of the value [{}]",
                           predicate.name, Lexical(*value, buffer));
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
