// The schema language, in both directions.
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "dql/edge_builder.h"
#include "dql/parser.h"
#include "dql/scanner.h"
#include "formats/lexical.h"
#include "index/edge_time.h"

namespace hopgraph::dql {
namespace {

struct SchemaFlag {
  std::string_view name;
  bool PredicateSchema::*member;
};

constexpr auto kSchemaFlags = std::to_array<SchemaFlag>({
    {"reverse", &PredicateSchema::reverse},
    {"count", &PredicateSchema::count},
    {"lang", &PredicateSchema::language},
    {"upsert", &PredicateSchema::upsert},
    {"unique", &PredicateSchema::unique},
    {"noconflict", &PredicateSchema::no_conflict},
});

// What every Dgraph declares for itself, and so every exported schema holds.
constexpr auto kBuiltInNames = std::to_array<std::string_view>({
    "dgraph.acl.rule",
    "dgraph.cors",
    "dgraph.drop.op",
    "dgraph.graphql",
    "dgraph.graphql.p_query",
    "dgraph.graphql.p_sha256hash",
    "dgraph.graphql.persisted_query",
    "dgraph.graphql.schema",
    "dgraph.graphql.xid",
    "dgraph.namespace",
    "dgraph.namespace.id",
    "dgraph.namespace.name",
    "dgraph.password",
    "dgraph.rule.permission",
    "dgraph.rule.predicate",
    "dgraph.type.Group",
    "dgraph.type.Rule",
    "dgraph.type.User",
    "dgraph.user.group",
    "dgraph.xid",
});

ValueType TypeIndexedBy(Tokenizer tokenizer) {
  switch (tokenizer) {
    case Tokenizer::kGeo:
      return ValueType::kGeo;
    case Tokenizer::kTime:
      return ValueType::kUid;
    case Tokenizer::kHnsw:
      return ValueType::kVector;
    case Tokenizer::kInt:
      return ValueType::kInt;
    case Tokenizer::kFloat:
      return ValueType::kFloat;
    case Tokenizer::kBigFloat:
      return ValueType::kBigFloat;
    case Tokenizer::kBool:
      return ValueType::kBool;
    case Tokenizer::kYear:
    case Tokenizer::kMonth:
    case Tokenizer::kDay:
    case Tokenizer::kHour:
      return ValueType::kDateTime;
    default:
      return ValueType::kString;
  }
}

// What is wrong with a predicate's directives, or null.
const char* FaultOfDirectives(const PredicateSchema& predicate) {
  const ValueType type = predicate.type;
  if (predicate.list && (type == ValueType::kPassword || type == ValueType::kBool)) {
    return "a list cannot hold passwords or booleans";
  }
  if (predicate.reverse && type != ValueType::kUid) return "@reverse needs the type uid or [uid]";
  if (predicate.language && (type != ValueType::kString || predicate.list)) {
    return "@lang needs the type string, and not a list";
  }
  if (type == ValueType::kDateTime && predicate.indexes.size() > 1) {
    return "a datetime takes one of year, month, day and hour";
  }
  const auto has = [&](Tokenizer tokenizer) { return predicate.Index(tokenizer) != nullptr; };
  if (has(Tokenizer::kTime) && !predicate.list) return "a time index needs the type [uid]";
  if (predicate.unique && !has(Tokenizer::kExact) && !has(Tokenizer::kHash) &&
      !has(Tokenizer::kInt)) {
    return "@unique needs an exact, hash or int index";
  }
  if (predicate.upsert && predicate.indexes.empty() && type != ValueType::kUid) {
    return "@upsert needs an index";
  }
  if (predicate.name == kTypePredicate &&
      (type != ValueType::kString || !predicate.list || !has(Tokenizer::kExact) ||
       predicate.indexes.size() > 1)) {
    return "its schema is always [string] @index(exact)";
  }
  return nullptr;
}

bool IsHnswOption(std::string_view key, std::string_view value) {
  if (key == "metric") return value == "euclidean" || value == "cosine" || value == "dotproduct";
  return (key == "exponent" || key == "maxLevels" || key == "efConstruction" ||
          key == "efSearch") &&
         ParseSigned(value).value_or(0) > 0;
}

class SchemaReader {
 public:
  explicit SchemaReader(std::string_view text) : in_(text) {}

  StatusOr<SchemaChange> Read() && {
    while (!in_.AtEnd()) {
      start_ = in_.place();
      const bool exported = in_.Take('[');
      if (exported) {
        Check(CheckNamespace(in_.Word("a namespace")));
        in_.Expect(']');
      }
      if (in_.PeekWord() == "type" && in_.PeekPastWord() != ':') {
        ReadType(exported);
      } else {
        ReadPredicate();
      }
    }
    CheckInverses();
    HG_RETURN_IF_ERROR(in_.status());
    return std::move(change_);
  }

 private:
  struct Inverse {
    std::string of;
    std::string name;
    Place place;
  };

  void CheckInverses() {
    absl::flat_hash_set<std::pair<std::string_view, std::string_view>> pairs;
    for (const Inverse& inverse : inverses_) pairs.emplace(inverse.of, inverse.name);
    for (const auto& [of, name, place] : inverses_) {
      if (pairs.contains({name, of})) continue;
      return in_.FailAt(place, fmt::format("{} must be declared here too, with {} as its inverse",
                                           Excerpt(name), Excerpt(of)));
    }
  }

  void Check(const Status& status) {
    if (!status.ok()) in_.FailAt(start_, Message(status));
  }
  void Fail(std::string_view name, std::string_view cause) {
    in_.FailAt(start_, fmt::format("{}: {}", Excerpt(name), cause));
  }

  // False for one of Dgraph's own entries, which is left out.
  bool Admit(const std::string& name, absl::flat_hash_set<std::string>& declared) {
    if (std::ranges::count(kBuiltInNames, name) > 0) return false;
    if (IsReservedName(name)) Fail(name, "names that begin with dgraph. are reserved");
    if (!declared.insert(name).second) Fail(name, "it is declared twice");
    return true;
  }

  // The dot that ends a predicate may follow a keyword directly.
  std::string_view PeekKeyword() const {
    const std::string_view word = in_.PeekWord();
    return word.substr(0, word.find('.'));
  }

  void ReadPredicate() {
    PredicateSchema predicate{.name = std::string(in_.Name("a predicate or a type"))};
    if (in_.Adjacent()) in_.Take('@');
    if (predicate.name.ends_with('@')) predicate.name.pop_back();
    Check(CheckPredicateName(predicate.name));
    if (const size_t at = predicate.name.rfind('@');
        at != std::string::npos && IsLanguageTag(predicate.name.substr(at + 1))) {
      Fail(predicate.name, "a name cannot end in a language; declare the predicate with @lang");
    }
    in_.Expect(':');
    predicate.list = in_.Take('[');
    const std::optional<ValueType> type = FindValueType(PeekKeyword());
    if (!type) in_.FailExpecting("a type such as string, int, float, bool, datetime, geo or uid");
    in_.Advance(PeekKeyword().size());
    predicate.type = type.value_or(ValueType::kDefault);
    if (predicate.list) in_.Expect(']');
    while (in_.Take('@')) ReadDirective(predicate);
    in_.Expect('.');
    if (!Admit(predicate.name, predicates_)) return;
    if (const char* fault = FaultOfDirectives(predicate)) Fail(predicate.name, fault);
    predicate.upsert |= predicate.unique;
    change_.predicates.push_back(std::move(predicate));
  }

  void ReadDirective(PredicateSchema& predicate) {
    if (in_.TakeKeyword("index")) {
      if (!in_.Take('(')) in_.FailExpecting("tokenizers, as in @index(exact)");
      do {
        ReadIndex(predicate);
      } while (in_.Take(','));
      in_.Expect(')');
      return;
    }
    const auto* flag = std::ranges::find(kSchemaFlags, PeekKeyword(), &SchemaFlag::name);
    if (flag == kSchemaFlags.end()) {
      in_.FailExpecting("index, reverse, count, lang, upsert, unique or noconflict");
      return;
    }
    in_.Advance(flag->name.size());
    predicate.*flag->member = true;
  }

  void ReadIndex(PredicateSchema& predicate) {
    const std::string name = Lowercase(in_.PeekWord());
    const std::optional<Tokenizer> tokenizer = FindTokenizer(name);
    if (!tokenizer) {
      in_.FailExpecting("a tokenizer such as exact, hash, term, fulltext, trigram, int or year");
      return;
    }
    if (TypeIndexedBy(*tokenizer) != predicate.type) {
      in_.Fail(fmt::format("the tokenizer {} indexes the type {}, and {} has the type {}", name,
                           NameOf(TypeIndexedBy(*tokenizer)), Excerpt(predicate.name),
                           NameOf(predicate.type)));
    } else if (predicate.Index(*tokenizer) != nullptr) {
      in_.Fail(fmt::format("the tokenizer {} is given twice", name));
    }
    in_.Word("a tokenizer");
    IndexSchema& index = predicate.indexes.emplace_back(IndexSchema{.tokenizer = *tokenizer});
    if ((tokenizer != Tokenizer::kHnsw && tokenizer != Tokenizer::kTime) || !in_.Take('(')) return;
    while (in_.Until(')')) {
      const Place place = in_.place();
      std::string key(in_.Word("an option"));
      in_.Expect(':');
      std::string value(in_.Peek() == '"' ? in_.Quoted() : in_.Word("a quoted value"));
      if (tokenizer == Tokenizer::kTime) {
        if (key != kInverseOption) in_.FailAt(place, "time takes only an inverse");
        inverses_.push_back({predicate.name, value, place});
      } else if (!IsHnswOption(key, value)) {
        in_.FailAt(
            place,
            "hnsw takes a metric (euclidean, cosine or dotproduct), and whole numbers above 0 "
            "for exponent, maxLevels, efConstruction and efSearch");
      }
      for (const auto& option : index.options) {
        if (option.first == key) in_.FailAt(place, fmt::format("{} is given twice", key));
      }
      index.options.emplace_back(std::move(key), std::move(value));
      in_.Separator(')');
    }
  }

  // An export gives each field a line, and leaves out the angle brackets even around an IRI.
  std::string_view ReadField(bool exported) {
    const std::string_view rest = in_.rest();
    const size_t end = rest.find_first_of(" \t\r\n<}");
    const bool fills_line = end != std::string_view::npos && end > 0 && rest[end - 1] != ',' &&
                            (rest[end] == '\n' || rest[end] == '\r');
    return exported && fills_line ? in_.Advance(end) : in_.Name("a predicate or '}'");
  }

  void ReadType(bool exported) {
    in_.TakeKeyword("type");
    TypeSchema type{.name = std::string(in_.Name("a type's name"))};
    absl::flat_hash_set<std::string> fields;
    in_.Expect('{');
    while (in_.Until('}')) {
      const Place place = in_.place();
      const std::string& field = type.fields.emplace_back(ReadField(exported));
      if (!fields.insert(field).second) {
        in_.FailAt(place, fmt::format("the type lists {} twice", Excerpt(field)));
      }
      if (in_.Take(':')) SkipFieldType();
      in_.Take(',');
    }
    // Every group of a cluster exports all types.
    if (exported && types_.contains(type.name) && std::ranges::count(change_.types, type) > 0)
      return;
    if (Admit(type.name, types_)) change_.types.push_back(std::move(type));
  }

  // An older form gives each field a type, as in `friends: [Person!]!`, which means nothing.
  void SkipFieldType() {
    const bool list = in_.Take('[');
    in_.Name("a type");
    in_.Take('!');
    if (!list) return;
    in_.Expect(']');
    in_.Take('!');
  }

  Scanner in_;
  Place start_;  // Of the entry being read.
  SchemaChange change_;
  std::vector<Inverse> inverses_;
  absl::flat_hash_set<std::string> predicates_;
  absl::flat_hash_set<std::string> types_;
};

void AppendIndexes(const PredicateSchema& predicate, std::string& out) {
  std::string_view before_index = " @index(";
  for (const IndexSchema& index : predicate.indexes) {
    out.append(std::exchange(before_index, ", ")).append(NameOf(index.tokenizer));
    std::string_view before_option = "(";
    for (const auto& [key, value] : index.options) {
      out += fmt::format("{}{}:\"{}\"", std::exchange(before_option, ", "), key, value);
    }
    if (!index.options.empty()) out += ')';
  }
  if (!predicate.indexes.empty()) out += ')';
}

}  // namespace

StatusOr<SchemaChange> ParseSchema(std::string_view text) { return SchemaReader(text).Read(); }

std::string WriteSchema(const SchemaView& schema) {
  std::string out;
  for (const PredicateSchema* predicate : schema.Predicates()) {
    const std::string_view type = NameOf(predicate->type);
    out += predicate->list ? fmt::format("<{}>: [{}]", predicate->name, type)
                           : fmt::format("<{}>: {}", predicate->name, type);
    AppendIndexes(*predicate, out);
    for (const SchemaFlag& flag : kSchemaFlags) {
      if (predicate->*flag.member) out.append(" @").append(flag.name);
    }
    out += " .\n";
  }
  for (const TypeSchema* type : schema.Types()) {
    out += fmt::format("type <{}> {{\n", type->name);
    for (const std::string& field : type->fields) out += fmt::format("  <{}>\n", field);
    out += "}\n";
  }
  return out;
}

}  // namespace hopgraph::dql
