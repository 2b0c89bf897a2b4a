#include "dql_read/schema_query.h"

#include <algorithm>

namespace hopgraph::dql {
namespace {

PredicateSchema OpenSchema(std::string name) { return {.name = std::move(name), .list = true}; }

StatusOr<std::vector<PredicateSchema>> AllPredicates(Session& session) {
  Engine& engine = session.engine();
  std::vector<PredicateSchema> all;
  for (const PredicateSchema* schema : engine.schema().Predicates()) all.push_back(*schema);
  PlanBuilder plan;
  const Var predicate = plan.NewVariable();
  plan.Add(TriplePattern{plan.NewVariable(), predicate, plan.NewVariable()});
  plan.Add(Group{.keys = {predicate}});
  HG_ASSIGN_OR_RETURN(const std::vector<Column> used, session.Run(std::move(plan), {predicate}));
  Column open;
  for (const NodeId id : used[0].payloads()) {
    if (id >= kFirstNodeId && engine.schema().Find(id) == nullptr) open.Append(Term::Node(id));
  }
  HG_ASSIGN_OR_RETURN(const Column names, engine.names().ToNames(engine.context(), open));
  for (size_t i = 0; i < names.size(); ++i) {
    all.push_back(OpenSchema(PredicateOfIri(names[i].text().value())));
  }
  std::ranges::sort(all, {}, &PredicateSchema::name);
  return all;
}

StatusOr<std::vector<PredicateSchema>> NamedPredicates(Session& session,
                                                       const std::vector<std::string>& names) {
  std::vector<PredicateSchema> found;
  for (const std::string& name : names) {
    HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.FindPredicate(name));
    if (predicate->exists())
      found.push_back(predicate->open ? OpenSchema(name) : *predicate->schema);
  }
  std::ranges::sort(found, {}, &PredicateSchema::name);
  return found;
}

std::string TokenizerText(const IndexSchema& index) {
  std::string text(NameOf(index.tokenizer));
  char separator = '(';
  auto options = index.options;
  std::ranges::sort(options);
  for (const auto& [option, value] : options) {
    text += fmt::format(R"({}"{}":"{}")", std::exchange(separator, ','), option, value);
  }
  return index.options.empty() ? text : text + ')';
}

void PutIndexSpecs(const IndexSchema& index, ReplyText& out) {
  out.PutKey("index_specs");
  out.Put("[{");
  out.PutKey("name");
  out.PutString(NameOf(index.tokenizer));
  if (!index.options.empty()) {
    out.PutKey("options");
    out.Put('[');
    for (const auto& [option, value] : index.options) {
      out.Put('{');
      out.PutKey("key");
      out.PutString(option);
      out.PutKey("value");
      out.PutString(value);
      out.Close('}');
    }
    out.Close(']');
  }
  out.Close('}');
  out.Close(']');
}

void PutPredicate(const PredicateSchema& schema, const std::vector<std::string>& fields,
                  ReplyText& out) {
  const auto wanted = [&](std::string_view field) {
    return fields.empty() || std::ranges::count(fields, field) > 0;
  };
  const auto put_flag = [&](std::string_view field, bool set, std::string_view key = {}) {
    if (!set || !wanted(field)) return;
    out.PutKey(key.empty() ? field : key);
    out.PutValue(Term::Boolean(true));
  };
  out.Put('{');
  out.PutKey("predicate");
  out.PutString(schema.name);
  if (wanted("type")) {
    out.PutKey("type");
    out.PutString(NameOf(schema.type));
  }
  // Dgraph describes a vector index by its specification instead of the flag.
  const IndexSchema* vector_index = schema.Index(Tokenizer::kHnsw);
  if (vector_index != nullptr && fields.empty()) PutIndexSpecs(*vector_index, out);
  put_flag("index", !schema.indexes.empty() && vector_index == nullptr);
  if (wanted("tokenizer") && !schema.indexes.empty()) {
    out.PutKey("tokenizer");
    out.Put('[');
    for (const IndexSchema& index : schema.indexes) out.PutString(TokenizerText(index));
    out.Close(']');
  }
  put_flag("reverse", schema.reverse);
  put_flag("count", schema.count);
  put_flag("list", schema.list);
  put_flag("upsert", schema.upsert);
  put_flag("lang", schema.language);
  put_flag("noconflict", schema.no_conflict, "no_conflict");
  put_flag("unique", schema.unique);
  out.Close('}');
}

void PutType(const TypeSchema& type, ReplyText& out) {
  out.Put('{');
  out.PutKey("fields");
  out.Put('[');
  for (const std::string& field : type.fields) {
    out.Put('{');
    out.PutKey("name");
    out.PutString(field);
    out.Close('}');
  }
  out.Close(']');
  out.PutKey("name");
  out.PutString(type.name);
  out.Close('}');
}

}  // namespace

Status PutSchema(Session& session, const SchemaQuery& query, ReplyText& out) {
  const SchemaView& schema = session.engine().schema();
  const bool everything = query.predicates.empty() && query.types.empty();
  HG_ASSIGN_OR_RETURN(
      const std::vector<PredicateSchema> predicates,
      everything ? AllPredicates(session) : NamedPredicates(session, query.predicates));
  if (!predicates.empty()) {
    out.PutKey("schema");
    out.Put('[');
    for (const PredicateSchema& predicate : predicates) PutPredicate(predicate, query.fields, out);
    out.Close(']');
  }
  std::vector<const TypeSchema*> types;
  if (everything) types = schema.Types();
  for (const std::string& name : query.types) {
    if (const TypeSchema* type = schema.FindType(name)) types.push_back(type);
  }
  std::ranges::sort(types, {}, &TypeSchema::name);
  if (!types.empty()) {
    out.PutKey("types");
    out.Put('[');
    for (const TypeSchema* type : types) PutType(*type, out);
    out.Close(']');
  }
  return out.Tick();
}

}  // namespace hopgraph::dql
