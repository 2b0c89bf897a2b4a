// The default graph in the form of a Dgraph export, one predicate after another.
#include <bit>
#include <map>
#include <mutex>
#include <set>

#include "catalog/conversion.h"
#include "coordinator/dgraph_syntax.h"
#include "coordinator/dql_commands.h"
#include "coordinator/dql_engine.h"
#include "dql/parser.h"
#include "term/literal.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

// What the statements of a predicate turned out to hold.
struct Contents {
  void Add(Term object) {
    types |= 1U << static_cast<int>(TypeOf(object));
    tagged |= object.kind == Kind::kLangString;
  }

  // The declaration under which Dgraph keeps the most of them. It has no lists of some types.
  std::string Declaration() const {
    if (tagged) return "string @lang";
    const auto type = static_cast<ValueType>(std::countr_zero(types));
    const bool listed =
        std::has_single_bit(types) && type != ValueType::kBool && type <= ValueType::kGeo;
    return fmt::format("[{}]", NameOf(listed ? type : ValueType::kDefault));
  }

  uint32_t types = 0;  // A bit for each ValueType.
  bool tagged = false;
  uint64_t inexact = 0;
};

Query EdgesWithFacets(NodeId predicate) {
  constexpr Var kSubject = 0;
  constexpr Var kObject = 1;
  constexpr Var kFacets = 2;
  TriplePattern pattern{kSubject, OwnedTerm(Term::Node(predicate)), kObject, {}};
  Query query{.outputs = {kSubject, kObject, kFacets},
              .variable_names = {"subject", "object", "facets"}};
  query.relation.clauses.emplace_back(pattern);
  pattern.graph = {.type = GraphScope::Type::kFacets, .name = kFacets};
  Optional facets;
  facets.right.clauses.emplace_back(pattern);
  query.relation.clauses.emplace_back(std::move(facets));
  return query;
}

class DgraphExporter {
 public:
  DgraphExporter(dql::Engine& engine, DgraphFormat format, const WriteText& write)
      : engine_(engine), format_(format), write_(write) {}

  // `tablets` include every predicate that has statements.
  StatusOr<DgraphExport> Run(const Column& tablets) {
    const bool json = format_ == DgraphFormat::kJson;
    DgraphExport result{.schema = dql::WriteSchema(engine_.schema())};
    HG_ASSIGN_OR_RETURN(const Column iris, engine_.names().ToNames(engine_.context(), tablets));
    std::map<std::string, NodeId> predicates;
    for (size_t row = 0; row < tablets.size(); ++row) {
      predicates.emplace(PredicateOfIri(iris[row].text().value()), tablets[row].payload);
    }
    if (json) HG_RETURN_IF_ERROR(write_("["));
    for (const auto& [name, id] : predicates) {
      HG_ASSIGN_OR_RETURN(const Contents contents, Export(name, id));
      result.inexact_values += contents.inexact;
      if (contents.types == 0) continue;
      result.schema += fmt::format("{}{}\n<{}>: {} .\n", kOpenPredicateComment, name, name,
                                   contents.Declaration());
    }
    if (json) HG_RETURN_IF_ERROR(write_("\n]\n"));
    return result;
  }

 private:
  StatusOr<Contents> Export(std::string_view name, NodeId id) {
    const PredicateSchema* schema = engine_.schema().Find(id);
    Contents all;
    const auto consume = [&](std::span<const Column* const> columns, size_t count) -> Status {
      HG_ASSIGN_OR_RETURN(const Column subjects, WithNames(*columns[0]));
      HG_ASSIGN_OR_RETURN(const Column objects, WithNames(*columns[1]));
      Contents contents;
      TextArena arena;
      std::string text;
      for (size_t row = 0; row < count; ++row) {
        const Term object = Exported(objects[row], schema, contents, arena);
        if (!object.bound()) continue;
        AppendDgraphStatement(format_, subjects[row], name, object, (*columns[2])[row], text);
      }
      const std::lock_guard lock(mutex_);
      all.types |= contents.types;
      all.tagged |= contents.tagged;
      all.inexact += contents.inexact;
      if (text.empty()) return OkStatus();
      const bool drop_comma = format_ == DgraphFormat::kJson && !std::exchange(started_, true);
      return write_(std::string_view(text).substr(drop_comma ? 1 : 0));
    };
    HG_RETURN_IF_ERROR(engine_.Run(EdgesWithFacets(id), consume));
    return all;
  }

  // Unbound for what DQL does not see, as it no longer fits the schema.
  Term Exported(Term object, const PredicateSchema* schema, Contents& contents,
                TextArena& arena) const {
    if (schema != nullptr) {
      if (!schema->needs_conversion) return object;
      const bool stray_tag = object.kind == Kind::kLangString && !schema->language;
      object = stray_tag ? Term{} : Convert(object, schema->type, arena).value_or(Term{});
      if (!object.bound()) ++contents.inexact;
      return object;
    }
    if (object.is_literal() && !SurvivesExport(format_, object)) {
      ++contents.inexact;
      LexicalBuffer buffer;
      const Term text = arena.Make(Kind::kString, Lexical(object, buffer));
      const ValueType type = TypeOf(object);
      object = type == ValueType::kPassword ? text : Convert(text, type, arena).value_or(text);
    }
    contents.Add(object);
    return object;
  }

  // Uid nodes stay as they are.
  StatusOr<Column> WithNames(const Column& terms) {
    Selection rows;
    for (uint32_t row = 0; row < terms.size(); ++row) {
      if (terms.kind(row) == Kind::kNode && !IsUidNode(terms[row].payload)) rows.push_back(row);
    }
    if (rows.empty()) return terms;
    HG_ASSIGN_OR_RETURN(const Column names,
                        engine_.names().ToNames(engine_.context(), terms.Gather(rows)));
    Column named = terms;
    for (size_t i = 0; i < rows.size(); ++i) named.Set(rows[i], names[i]);
    named.RetainOwnersOf(names);
    return named;
  }

  dql::Engine& engine_;
  const DgraphFormat format_;
  const WriteText& write_;
  std::mutex mutex_;  // Held to write.
  bool started_ = false;
};

}  // namespace

StatusOr<DgraphExport> ExportDgraph(RequestContext& context, Cluster& cluster, DgraphFormat format,
                                    const WriteText& write) {
  HG_ASSIGN_OR_RETURN(const auto snapshot, cluster.TakeSnapshot(context));
  HG_ASSIGN_OR_RETURN(const std::vector<ServerStatus> servers, cluster.ListServers(context));
  std::set<NodeId> predicates;
  for (const ServerStatus& server : servers) {
    predicates.insert(server.tablets.begin(), server.tablets.end());
  }
  Column tablets;
  for (const NodeId id : predicates) {
    if (id == kGraphRegistry || (id >= snapshot->id_limit() && !IsUidNode(id))) continue;
    tablets.Append(Term::Node(id));
  }
  SnapshotEngine engine(context, *snapshot);
  return DgraphExporter(engine, format, write).Run(tablets);
}

}  // namespace hopgraph
